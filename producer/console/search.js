// Finds notifications. The API looks up by one thing at a time, and the person searching need not say which they have.

import { call, noneIfMissing, session } from "./api.js";

/** @import { Listing, Notification } from "./contract.js" */

const PAGE_SIZE = 50;
/** Looking for a key costs one request in each app. */
const MOST_APPS = 30;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/**
 * @param {Record<string, string>} filters
 * @param {string | undefined} cursor
 * @param {AbortSignal} signal
 * @returns {Promise<Listing<Notification>>}
 */
export async function search(filters, cursor, signal) {
  const { q, status, channel, cause, scheduleId, app, owner } = filters;
  const [after, before] = span(filters);
  // What is waiting reads best from the next one on, and anything else from the latest back.
  const order = status === "PENDING" || (after && !before) ? "asc" : "desc";
  const query = { status, channel, cause, scheduleId, app, owner, after, before, order, cursor, limit: PAGE_SIZE };
  if (!q) return call("GET", ["notifications"], { query, signal });

  /** @param {string} by @returns {Promise<Listing<Notification> | null>} */
  const list = (by) => call("GET", ["notifications"], { query: { ...query, [by]: q }, signal }).catch(noneIfMissing);
  /** @param {string | undefined} app @param {string[]} path @returns {Promise<Notification | null>} */
  const one = (app, ...path) =>
    call("GET", ["notifications", ...path], { query: { app, owner }, signal }).catch(noneIfMissing);
  const [byRecipient, byGroup, ...named] = await Promise.all([
    list("to"),
    list("group"),
    cursor ? null : one(app, "by-key", q),
    cursor || !UUID.test(q) ? null : one(app, q),
  ]);
  const listed = [byRecipient, byGroup].find((found) => found?.items.length);
  if (session.isAdmin && !app && !cursor && !listed) {
    const apps = await otherApps(signal);
    named.push(...(await Promise.all(apps.map((name) => one(name, "by-key", q)))));
  }
  const exact = named
    .filter((row) => row !== null)
    .filter((row) => (!status || row.status === status) && (!channel || row.channel === channel))
    .filter((row) => (!cause || row.lastError?.code === cause) && (!scheduleId || row.scheduleId === scheduleId))
    .filter((row) => (!after || row.triggerTime >= after) && (!before || row.triggerTime < before));
  const rows = [...exact, ...(listed?.items ?? [])];
  return { items: [...new Map(rows.map((row) => [row.id, row])).values()], next: listed?.next ?? null };
}

/** @param {Record<string, string>} filters @returns {(string | undefined)[]} The narrowest `after` and `before`. */
function span({ time, after, before }) {
  /** @param {string | undefined} local @param {boolean} withNow @returns {string[]} Earliest first. */
  const instants = (local, withNow) =>
    [local ? new Date(local) : [], withNow ? new Date() : []]
      .flat()
      .map((date) => date.toISOString())
      .sort();
  return [instants(after, time === "coming").at(-1), instants(before, time === "past").at(0)];
}

/** @param {AbortSignal} signal @returns {Promise<string[]>} Without `?app=`, the admin's keys are the default app's. */
async function otherApps(signal) {
  /** @type {{items: {app: string}[]}} */
  const keys = await call("GET", ["keys"], { signal });
  return [...new Set(keys.items.map(({ app }) => app))].filter((app) => app !== "default").slice(0, MOST_APPS);
}
