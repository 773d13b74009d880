// Which failures are worth another try, and how long to wait for it.

import type { PunctualError } from "./error.js";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 8000;

/** A call that is asked to wait longer than this fails at once, so that its caller can decide. */
export const LONGEST_RETRY_AFTER_MS = 60_000;

const NOTHING_DONE = new Set(["overloaded", "collided", "database_full", "no_temporary_space", "body_stalled"]);

/** Whether the request was turned away for now. It had no effect, so any request may be sent again. */
export function isTemporaryRefusal({ status, code }: PunctualError): boolean {
  // Waiting does not free a quota.
  return NOTHING_DONE.has(code) || (status === 429 && code !== "quota_exceeded");
}

/** Whether the request may have been carried out, with its answer lost. */
export function isOutcomeUnknown({ status }: PunctualError): boolean {
  return status === undefined || status === 502 || status === 503 || status === 504;
}

/** The wait doubles with each failure. It varies, so that the callers of a restarted server do not return together. */
export function backoffMs(earlierFailures: number, retryAfterMs = 0): number {
  const delay = Math.min(FIRST_DELAY_MS * 2 ** earlierFailures, LONGEST_DELAY_MS);
  return Math.max(retryAfterMs, delay / 2) + (Math.random() * delay) / 2;
}
