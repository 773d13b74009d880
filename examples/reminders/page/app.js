// The page: a form, two lists, a button for push, and the bell.

import * as bell from "./bell.js";
import { find, reporting } from "./dom.js";
import { forInput, forPeople } from "./local-time.js";
import * as preferences from "./preferences.js";
import * as punctual from "./punctual.js";
import * as push from "./push.js";

/** @import { Notification } from "@punctual/client" */

const MINUTE = 60_000;
const REFRESH_EVERY = 2000;

const content = find("#content", HTMLInputElement);
const time = find("#time", HTMLInputElement);
const moveDialog = find("#move", HTMLDialogElement);
const newTime = find("#new-time", HTMLInputElement);
const subscribeButton = find("#subscribe", HTMLButtonElement);
const problem = find("#problem", HTMLElement);
const offline = find("#offline", HTMLElement);

/** The lists as last drawn. Drawing them only when they change keeps the keyboard's focus. */
let drawn = "";
let refreshes = 0;

/**
 * Does what a button stands for, once however often it is clicked meanwhile.
 * @param {HTMLButtonElement} button
 * @param {() => Promise<unknown>} work
 * @returns {Promise<void>}
 */
async function act(button, work) {
  button.disabled = true;
  await reporting(problem, work);
  button.disabled = false;
  await refresh();
}

/**
 * @param {string} localTime
 * @returns {Promise<boolean>}
 */
async function isMeant(localTime) {
  return !(await punctual.hasPassed(localTime)) || confirm("That time has passed. Send the reminder at once?");
}

/** An input shows its default until someone edits it, so this never overwrites a choice. */
function suggestTime() {
  if (document.activeElement !== time) time.defaultValue = forInput(new Date(Date.now() + 2 * MINUTE));
}

/** @returns {Promise<void>} */
function refresh() {
  const mine = ++refreshes;
  return reporting(offline, async () => {
    const lists = await Promise.all([punctual.upcoming(), punctual.finished()]);
    const text = JSON.stringify(lists);
    if (mine !== refreshes || text === drawn) return;
    drawn = text;
    find("#upcoming", HTMLElement).replaceChildren(...lists[0].map(row));
    find("#finished", HTMLElement).replaceChildren(...lists[1].map(row));
  });
}

/**
 * @param {Notification} reminder
 * @returns {DocumentFragment}
 */
function row(reminder) {
  const item = document.importNode(find("#row", HTMLTemplateElement).content, true);
  const due = new Date(reminder.triggerTime);
  const { month, day, rest } = forPeople(due);
  const { status, lastError } = reminder;
  const content = reminder.content ?? "";
  const texts = { month, day, when: rest, content, status: status.toLowerCase(), cause: lastError?.message ?? "" };
  for (const [name, text] of Object.entries(texts)) find(`.${name}`, HTMLElement, item).textContent = text;
  find("li", HTMLElement, item).dataset.status = status;
  find("time", HTMLTimeElement, item).dateTime = reminder.triggerTime;

  const moveButton = find(".move", HTMLButtonElement, item);
  const cancelButton = find(".cancel", HTMLButtonElement, item);
  moveButton.ariaLabel = `Move: ${content}`;
  cancelButton.ariaLabel = `Cancel: ${content}`;
  cancelButton.onclick = () => act(cancelButton, () => punctual.cancel(reminder.id));
  moveButton.onclick = () => {
    find("#moving", HTMLElement).textContent = content;
    newTime.value = forInput(due);
    moveDialog.onsubmit = () =>
      act(moveButton, async () => {
        // In an hour that the clocks repeat, the same reading may stand for another instant.
        const isChanged = newTime.value !== forInput(due);
        if (isChanged && (await isMeant(newTime.value))) await punctual.move(reminder.id, newTime.value);
      });
    moveDialog.showModal();
  };
  return item;
}

/**
 * @param {PushSubscription | null} subscription
 * @returns {Promise<void>}
 */
async function signIn(subscription) {
  const { vapidPublicKey } = await punctual.signIn(subscription);
  find("#delivery", HTMLElement).textContent = subscription
    ? "Reminders come to this browser, even when the page is closed."
    : "Reminders are written to punctual's log.";
  subscribeButton.hidden = Boolean(subscription) || !vapidPublicKey || !push.isSupported;
  if (!vapidPublicKey) return;
  subscribeButton.onclick = () =>
    act(subscribeButton, async () => {
      await signIn(await push.subscribe(vapidPublicKey));
      await punctual.readdress();
    });
}

find("#zone", HTMLElement).textContent = punctual.timeZone.replaceAll("_", " ");
find("#keep", HTMLButtonElement).onclick = () => moveDialog.close();
suggestTime();

// A first visit gets its cookie with its first token, so nothing else may ask for one until that has come.
await reporting(problem, async () => signIn(await push.current()));
preferences.start();
bell.start();

const scheduleButton = find("#schedule", HTMLButtonElement);
scheduleButton.disabled = false;
find("#new", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  return act(scheduleButton, async () => {
    if (!(await isMeant(time.value))) return;
    await punctual.schedule(content.value, time.value);
    content.form?.reset();
    content.focus();
  });
};

for (;;) {
  suggestTime();
  if (!document.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_EVERY));
}
