// Everything that the page asks of punctual. It calls the API directly, with a token from its own backend.

import { Punctual } from "@punctual/client";

/** @import { Contact, ContactFields, InboxEvent, InboxPage, Notification, StreamOptions } from "@punctual/client" */
/** @typedef {{api: string, token: string, contact: string, vapidPublicKey: string | null}} Session */

/** The zone in which a `datetime-local` input is meant. The client sends it along, so the server's plays no part. */
export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {(Session & {client: Punctual}) | undefined} */
let session;
/** @type {PushSubscription | null} */
let subscription = null;

/**
 * Gets a token that sends to a push subscription, or without one to punctual's log.
 * @param {PushSubscription | null} to
 * @returns {Promise<Session & {client: Punctual}>}
 */
export async function signIn(to) {
  subscription = to;
  /** @type {Session} */
  const granted = await askBackend("/session");
  // The client calls `token` for its first request, and again whenever a token has run out.
  const unused = [granted.token];
  const token = async () => unused.pop() ?? (await askBackend("/session")).token;
  session = { ...granted, client: new Punctual({ url: granted.api, token }) };
  return session;
}

/**
 * @param {string} content
 * @param {string} localTime Such as `2027-03-01T09:00`, as the input gives it.
 * @returns {Promise<Notification>}
 */
export async function schedule(content, localTime) {
  const { client } = await signedIn();
  return client.notifications.create({ content, triggerTime: localTime });
}

/**
 * Asks punctual, since the browser's clock may be wrong.
 * @param {string} localTime
 * @returns {Promise<boolean>}
 */
export async function hasPassed(localTime) {
  const { client } = await signedIn();
  const { triggerTime, createTime } = await client.notifications.preview({ content: "-", triggerTime: localTime });
  return triggerTime < createTime;
}

/** @returns {Promise<Notification[]>} */
export async function upcoming() {
  const { client } = await signedIn();
  return client.notifications.list({ status: ["PENDING", "SENDING"] }).toArray();
}

/**
 * A list is in the order of `triggerTime`, where cancelled ones of the future would crowd out what was just sent.
 * @returns {Promise<Notification[]>} The five that ended last.
 */
export async function finished() {
  const { client } = await signedIn();
  const pages = await Promise.all([
    client.notifications.list({ status: ["SENT", "FAILED", "EXPIRED"], order: "desc" }).firstPage(),
    client.notifications.list({ status: "CANCELLED", order: "desc" }).firstPage(),
  ]);
  const all = pages.flatMap(({ items }) => items);
  return all.sort((a, b) => Date.parse(b.finishTime ?? "") - Date.parse(a.finishTime ?? "")).slice(0, 5);
}

/**
 * @param {string} id
 * @param {string} localTime
 * @returns {Promise<Notification>}
 */
export async function move(id, localTime) {
  const { client } = await signedIn();
  return client.notifications.update(id, { triggerTime: localTime });
}

/**
 * Has the backend send the waiting reminders to the current subscription instead. A token cannot change a recipient.
 * @returns {Promise<void>}
 */
export async function readdress() {
  await askBackend("/readdress");
}

/**
 * Succeeds only if it was never sent and never will be.
 * @param {string} id
 * @returns {Promise<Notification>}
 */
export async function cancel(id) {
  const { client } = await signedIn();
  return client.notifications.cancel(id);
}

/**
 * @param {number} pages How many pages to read, from the newest item on.
 * @returns {Promise<InboxPage>}
 */
export async function inbox(pages) {
  const { client } = await signedIn();
  const all = await client.inbox.list({ limit: 10 }).firstPage();
  for (let page = 1; page < pages && all.next; page++) {
    const { items, next } = await client.inbox.list({ limit: 10, cursor: all.next }).firstPage();
    all.items.push(...items);
    all.next = next;
  }
  return all;
}

/**
 * Gives the items that have come since `lastEventId`, and those that are still to come.
 * @param {StreamOptions} options
 * @returns {AsyncGenerator<InboxEvent>}
 */
export async function* newItems(options) {
  const { client } = await signedIn();
  yield* client.inbox.stream(options);
}

/**
 * @param {string} id
 * @returns {Promise<Notification>}
 */
export async function markRead(id) {
  const { client } = await signedIn();
  return client.notifications.ack(id);
}

/**
 * Has a copy of an item come later. That alone would leave the item unread, so this also marks it as read.
 * @param {string} id
 * @param {string} delay Such as `1h`.
 * @returns {Promise<Date>} When the copy comes. Unlike `triggerTime`, `nextAttemptTime` allows for the user's window.
 */
export async function snooze(id, delay) {
  const { client } = await signedIn();
  const copy = await client.notifications.snooze(id, delay);
  await markRead(id);
  return new Date(copy.nextAttemptTime ?? copy.triggerTime);
}

/**
 * Has the backend put a tip in the inbox. A token cannot send to one.
 * @returns {Promise<void>}
 */
export async function askForTip() {
  await askBackend("/tip");
}

/** @returns {Promise<Contact>} */
export async function preferences() {
  const { client, contact } = await signedIn();
  return client.contacts.get(contact);
}

/**
 * @param {ContactFields} wanted
 * @returns {Promise<Contact>}
 */
export async function setPreferences(wanted) {
  const { client, contact } = await signedIn();
  return client.contacts.update(contact, wanted);
}

/**
 * Signing in may have failed when the page was loaded, so each call can make up for that.
 * @returns {Promise<Session & {client: Punctual}>}
 */
async function signedIn() {
  return session ?? signIn(subscription);
}

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
async function askBackend(path) {
  const headers = { "content-type": "application/json" };
  const answer = await fetch(path, { method: "POST", headers, body: JSON.stringify({ subscription }) }).catch(() => {
    throw new Error(`${location.origin} does not answer`);
  });
  const body = await answer.json();
  if (!answer.ok) throw new Error(body.detail);
  return body;
}
