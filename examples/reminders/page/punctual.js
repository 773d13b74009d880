// Everything that the page asks of punctual. It calls the API directly, with a token from its own backend.

import { readEvents } from "./events.js";

/**
 * @typedef {object} Reminder
 * @property {string} id
 * @property {string} content
 * @property {string} channel
 * @property {string} triggerTime An instant, in UTC.
 * @property {"PENDING" | "SENDING" | "SENT" | "FAILED" | "CANCELLED" | "EXPIRED"} status
 * @property {{message: string} | null} lastError
 */

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {string | null} title
 * @property {string} content
 * @property {string} sentTime
 * @property {string | null} ackTime It is null while the item is unread.
 */

/** @typedef {{items: Item[], unread: number, next: string | null, lastEventId: string}} Inbox */
/** @typedef {{muted: string[], window: {from: string, to: string} | null, timeZone: string | null}} Preferences */
/** @typedef {{api: string, token: string, contact: string, vapidPublicKey: string | null}} Session */
/** @typedef {{body?: object, headers?: Record<string, string>, signal?: AbortSignal}} Options */

/** The zone in which a `datetime-local` input is meant. The server's own zone plays no part. */
export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {Session | undefined} */
let session;
/** @type {PushSubscription | null} */
let subscription = null;

/**
 * Gets a token that sends to a push subscription, or without one to punctual's log.
 * @param {PushSubscription | null} to
 * @returns {Promise<Session>}
 */
export async function signIn(to) {
  subscription = to;
  /** @type {Session} */
  const granted = await read(await send("POST", "/session", { body: { subscription } }));
  session = granted;
  return granted;
}

/**
 * @param {string} content
 * @param {string} localTime Such as `2027-03-01T09:00`, as the input gives it.
 * @returns {Promise<Reminder>}
 */
export function schedule(content, localTime) {
  return call("POST", "/notifications", { content, triggerTime: localTime, timeZone });
}

/** @returns {Promise<Reminder[]>} */
export async function upcoming() {
  return (await call("GET", "/notifications?status=PENDING,SENDING")).items;
}

/** @returns {Promise<Reminder[]>} */
export async function finished() {
  return (await call("GET", "/notifications?status=SENT,FAILED,CANCELLED,EXPIRED&order=desc&limit=5")).items;
}

/**
 * @param {string} id
 * @param {string} localTime
 * @returns {Promise<Reminder>}
 */
export function move(id, localTime) {
  return call("PATCH", `/notifications/${id}`, { triggerTime: localTime, timeZone });
}

/**
 * Has the backend send the waiting reminders to the current subscription instead. A token cannot change a recipient.
 * @returns {Promise<void>}
 */
export async function readdress() {
  await read(await send("POST", "/readdress", { body: { subscription } }));
}

/**
 * Succeeds only if it was never sent and never will be.
 * @param {string} id
 * @returns {Promise<Reminder>}
 */
export function cancel(id) {
  return call("DELETE", `/notifications/${id}`);
}

/**
 * @param {number} pages How many pages to read, from the newest item on.
 * @returns {Promise<Inbox>}
 */
export async function inbox(pages) {
  /** @type {Inbox} */
  const all = await call("GET", "/inbox?limit=10");
  for (let page = 1; page < pages && all.next; page++) {
    const { items, next } = await call("GET", `/inbox?limit=10&cursor=${encodeURIComponent(all.next)}`);
    all.items.push(...items);
    all.next = next;
  }
  return all;
}

/**
 * Opens a stream of the items that have come since `lastEventId`, and of those that are still to come.
 * @param {string} lastEventId
 * @param {AbortSignal} signal
 * @returns {Promise<AsyncGenerator<Item[]>>}
 */
export async function newItems(lastEventId, signal) {
  const answer = await sendWithToken("GET", "/inbox/stream", { headers: { "last-event-id": lastEventId }, signal });
  return answer.ok ? readEvents(answer) : read(answer);
}

/**
 * @param {string} id
 * @returns {Promise<unknown>}
 */
export function markRead(id) {
  return call("POST", `/notifications/${id}/ack`);
}

/**
 * Has a copy of an item come later. That alone would leave the item unread, so this also marks it as read.
 * @param {string} id
 * @param {string} delay Such as `1h`.
 * @returns {Promise<{nextAttemptTime: string}>} The copy. Unlike `triggerTime`, this time allows for the user's window.
 */
export async function snooze(id, delay) {
  const copy = await call("POST", `/notifications/${id}/snooze`, { delay });
  await markRead(id);
  return copy;
}

/**
 * Has the backend put a tip in the inbox. A token cannot send to one.
 * @returns {Promise<void>}
 */
export async function askForTip() {
  await read(await send("POST", "/tip", { body: { subscription } }));
}

/** @returns {Promise<Preferences>} */
export async function preferences() {
  return call("GET", await contactPath());
}

/**
 * @param {Preferences} wanted
 * @returns {Promise<Preferences>}
 */
export async function setPreferences(wanted) {
  return call("PATCH", await contactPath(), wanted);
}

/** @returns {Promise<string>} */
async function contactPath() {
  const { contact } = session ?? (await signIn(subscription));
  return `/contacts/${encodeURIComponent(contact)}`;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
async function call(method, path, body) {
  return read(await sendWithToken(method, path, { body }));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 * @returns {Promise<Response>}
 */
async function sendWithToken(method, path, options) {
  /** @param {Session} session */
  const attempt = ({ api, token }) => send(method, `${api}/api${path}`, options, token);
  const answer = await attempt(session ?? (await signIn(subscription)));
  // A 401 means that the token has run out and nothing was done, so the request is safe to repeat.
  return answer.status === 401 ? attempt(await signIn(subscription)) : answer;
}

/**
 * @param {string} method
 * @param {string} url
 * @param {Options} options
 * @param {string} [token]
 * @returns {Promise<Response>}
 */
function send(method, url, { body, headers: more, signal }, token) {
  const headers = { "content-type": "application/json", ...more, ...(token && { authorization: `Bearer ${token}` }) };
  return fetch(url, { method, headers, body: JSON.stringify(body), signal }).catch(() => {
    // A browser does not tell a page which of the two it was.
    const { origin } = new URL(url, location.href);
    const hint = token ? `, or its PUNCTUAL_CORS_ORIGINS lacks ${location.origin}` : "";
    throw new Error(`${origin} does not answer${hint}`);
  });
}

/**
 * @param {Response} answer
 * @returns {Promise<any>}
 */
async function read(answer) {
  const body = await answer.json();
  if (!answer.ok) throw new Error(body.detail);
  return body;
}
