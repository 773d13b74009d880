// The bell: its count, and the inbox behind it.

import { find, report, reporting } from "./dom.js";
import { forPeople } from "./local-time.js";
import * as punctual from "./punctual.js";

/** @import { InboxItem } from "@punctual/client" */

const LISTEN_AGAIN_AFTER = 1000;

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

  // The client mends a broken stream. This loop is for a tab that was hidden, and for a first read that failed.
  for (;;) {
    if (!document.hidden) await reporting(offline, listen);
    await new Promise((resolve) => setTimeout(resolve, LISTEN_AGAIN_AFTER));
  }
}

/**
 * Reads the inbox, and then follows it from exactly there until the tab is hidden.
 * @returns {Promise<void>}
 */
async function listen() {
  // Over HTTP/1.1 a browser has six connections to a host for all its tabs, so a hidden tab gives up its stream.
  const shown = new AbortController();
  document.addEventListener("visibilitychange", () => shown.abort(), { signal: shown.signal });
  try {
    const stream = punctual.newItems({
      lastEventId: await refresh(),
      signal: shown.signal,
      // The stream does not tell of what other tabs have read, so each new connection catches up on that.
      onOpen: () => reporting(offline, refresh),
      onError: (error) => report(offline, error),
    });
    /** @type {InboxItem[]} */
    const arrived = [];
    for await (const { item } of stream) {
      // Items that come together are announced together, with one read of the inbox.
      if (arrived.push(item) === 1) setTimeout(() => announce(arrived.splice(0)));
    }
  } finally {
    shown.abort();
  }
}

/**
 * @param {InboxItem[]} items
 * @returns {Promise<void>}
 */
function announce(items) {
  news.textContent = `New in your inbox: ${items.map(nameOf).join(", ")}`;
  return reporting(offline, refresh);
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
 * @param {InboxItem[]} items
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
 * @param {InboxItem} item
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
    const until = await punctual.snooze(item.id, "1h");
    find(".snoozed", HTMLElement, element).textContent = `Snoozed until ${forPeople(until).rest}`;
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
 * @param {InboxItem} item
 * @returns {string}
 */
function nameOf({ title, content }) {
  return title ?? content;
}
