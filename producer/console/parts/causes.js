// What a failure's code means, and what to do about it.

import { recipient } from "../format.js";
import { isPhrase, t } from "../text/index.js";

/** The first pattern that matches names the advice for a family of codes. */
const FAMILIES = /** @type {const} */ ([
  [/^http_3/, "redirect"],
  [/^http_40[13]$/, "unauthorized"],
  [/^http_(404|410)$/, "gone"],
  [/^http_429$/, "throttled"],
  [/^http_(5|408|425)/, "broken"],
  [/^smtp_4/, "smtp_later"],
  [/^smtp_5/, "smtp_refused"],
  [/^(connection_lost|bad_answer)$/, "lost"],
  [/^interrupted$/, "lease_expired"],
  [/^(channel_not_configured|invalid_message)$/, "settings"],
]);

/** @param {string} code @returns {string} */
export function advice(code) {
  const phrase = `cause.${FAMILIES.find(([pattern]) => pattern.test(code))?.[1] ?? code}`;
  return t(isPhrase(phrase) ? phrase : "cause.other");
}

/** @param {{channel: string, to?: unknown}} row @returns {string} A webhook's URL, or else the channel. */
export function receiverOf({ channel, to }) {
  return channel === "webhook" && to ? recipient(to) : channel;
}
