// The bell: its count, and the inbox behind it.

import { find, reporting } from "./dom.js";
import { forPeople } from "./local-time.js";
import * as punctual from "./punctual.js";

/** @import { Item } from "./punctual.js" */

const RECONNECT_AFTER = 1000;

const bell = find("#bell", HTMLButtonElement);
const list = find("#items", HTMLElement);
const olderButton = find("#older", HTMLButtonElement);
const news = find("#news", HTMLElement);
const problem = find("#inbox-problem", HTMLElement);
const offline = find("#inbox-offline", HTMLElement);

let pages = 1;
let refreshes = 0;

/**
 * Keeps the bell up to date for as long as the page is open.
 * @returns {Promise<never>}
 */
export async function start() {
  const tipButton = find("#tip", HTMLButtonElement);
  tipButton.onclick = () => reporting(problem, punctual.askForTip);
  olderButton.onclick = () =>
    reporting(problem, async () => {
      const shown = list.children.length;
      pages++;
      await refresh();
      /** @type {HTMLElement | undefined} */ (list.children[shown])?.focus();
    });
  bell.disabled = false;

  // A stream ends with its token, after some minutes, and when punctual stops.
  for (;;) {
    if (!document.hidden) await reporting(offline, listen);
    // The pause varies, so that not all pages come back at once after a restart.
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_AFTER * (1 + Math.random())));
  }
}

/**
 * Reads the inbox, and then follows one stream from exactly there to its end.
 * @returns {Promise<void>}
 */
async function listen() {
  // Over HTTP/1.1 a browser has six connections to a host for all its tabs, so a hidden tab gives up its stream.
  const connection = new AbortController();
  document.addEventListener("visibilitychange", () => connection.abort(), { signal: connection.signal });
  try {
    const stream = await punctual.newItems(await refresh(), connection.signal);
    offline.textContent = "";
    for await (const items of stream) {
      news.textContent = `New in your inbox: ${items.map(nameOf).join(", ")}`;
      await refresh();
    }
  } catch (error) {
    if (!connection.signal.aborted) throw error;
  } finally {
    connection.abort();
  }
}

/**
 * Takes the count from punctual instead of keeping its own, since other tabs read items too.
 * @returns {Promise<string>} The id from which a stream brings what has come since.
 */
async function refresh() {
  const mine = ++refreshes;
  const { items, unread, next, lastEventId } = await punctual.inbox(pages);
  if (mine === refreshes) {
    bell.ariaLabel = `Inbox, ${unread} unread`;
    find("#unread", HTMLElement).textContent = unread > 99 ? "99+" : String(unread || "");
    olderButton.hidden = !next;
    draw(items);
  }
  return lastEventId;
}

/**
 * Rows that stay are left in place, so that a new item does not take away the keyboard's focus.
 * @param {Item[]} items
 * @returns {void}
 */
function draw(items) {
  for (const old of [...list.children]) if (!items.some(({ id }) => id === old.id)) old.remove();
  items.forEach((item, index) => {
    const element = document.getElementById(item.id) ?? list.insertBefore(row(item), list.children[index] ?? null);
    element.classList.toggle("unread", !item.ackTime);
  });
}

/**
 * @param {Item} item
 * @returns {HTMLElement}
 */
function row(item) {
  const element = find("li", HTMLElement, document.importNode(find("#item", HTMLTemplateElement).content, true));
  element.id = item.id;
  // An item may quote what other people wrote, so it is only ever set as text.
  const texts = { title: item.title ?? "", message: item.content, when: forPeople(new Date(item.sentTime)).rest };
  for (const [name, text] of Object.entries(texts)) find(`.${name}`, HTMLElement, element).textContent = text;
  find("time", HTMLTimeElement, element).dateTime = item.sentTime;

  const snooze = async () => {
    const { nextAttemptTime } = await punctual.snooze(item.id, "1h");
    find(".snoozed", HTMLElement, element).textContent = `Snoozed until ${forPeople(new Date(nextAttemptTime)).rest}`;
  };
  for (const [name, work] of Object.entries({ read: () => punctual.markRead(item.id), snooze })) {
    const button = find(`.${name}`, HTMLButtonElement, element);
    button.ariaLabel = `${button.textContent}: ${nameOf(item)}`;
    button.onclick = () =>
      reporting(problem, async () => {
        await work();
        // The button is about to be hidden, so its row takes the focus.
        if (document.activeElement === button) element.focus();
        await refresh();
      });
  }
  return element;
}

/**
 * @param {Item} item
 * @returns {string}
 */
function nameOf({ title, content }) {
  return title ?? content;
}
