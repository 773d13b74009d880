// Notifications that wait for another attempt. They are neither overdue nor failed, so no other count shows them.

import { call } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Listing, Notification } from "../contract.js" */
/** @typedef {{total: number, capped: boolean}} Retrying */

const SAMPLE = 50;

/** @param {AbortSignal} signal @returns {Promise<Retrying>} Among those that have waited longest. */
export async function countRetrying(signal) {
  const query = { status: "PENDING", before: "now", limit: SAMPLE };
  /** @type {Listing<Notification>} */
  const { items, next } = await call("GET", ["notifications"], { query, signal });
  return { total: items.filter((row) => row.lastError).length, capped: next !== null };
}

/** @param {Retrying} retrying @returns {Child} */
export function retryingNotice({ total, capped }) {
  const text = t("failures.retrying", { n: capped ? count(total, true) : total });
  return total > 0 && h("a", { class: "notice warn", href: "#/notifications?status=PENDING&time=past" }, text);
}
