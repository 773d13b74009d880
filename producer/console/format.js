// Numbers, lengths of time and instants, in the reader's language and zone.

import { locale, t } from "./text/index.js";

/** @import { Window } from "./contract.js" */

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Each unit with its length in milliseconds, longest first. */
const UNITS = /** @type {const} */ ([
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
]);

/** Near enough for "in 3 mo.", and not for a measured length. */
const DISTANCES = /** @type {const} */ ([["year", 31_557_600_000], ["month", 2_629_800_000], ...UNITS]);

/** @type {Intl.DateTimeFormatOptions} */
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
/** @type {Intl.DateTimeFormatOptions} */
const DATE_AND_CLOCK = { month: "short", day: "numeric", ...CLOCK, second: "2-digit" };
const styles = {
  day: new Intl.DateTimeFormat(locale, { month: "short", day: "numeric" }),
  minute: new Intl.DateTimeFormat(locale, CLOCK),
  second: new Intl.DateTimeFormat(locale, { ...CLOCK, second: "2-digit" }),
  usual: new Intl.DateTimeFormat(locale, DATE_AND_CLOCK),
  otherYear: new Intl.DateTimeFormat(locale, { ...DATE_AND_CLOCK, year: "numeric" }),
  exact: new Intl.DateTimeFormat(locale, { ...DATE_AND_CLOCK, year: "numeric", fractionalSecondDigits: 3 }),
};
const numbers = new Intl.NumberFormat(locale);
const relatives = new Intl.RelativeTimeFormat(locale, { style: "short" });

/** @param {number} value @param {boolean} [capped] @returns {string} */
export function count(value, capped = false) {
  return numbers.format(value) + (capped ? "+" : "");
}

/** @param {number} ms @returns {string} */
export function duration(ms) {
  const [unit, length] = UNITS.find(([, length]) => ms >= length) ?? ["millisecond", 1];
  return t(`unit.${unit}`, { n: Number((ms / length).toFixed(ms < 10 * length ? 1 : 0)) });
}

/** @param {string} instant @param {keyof typeof styles} [style] @returns {string} */
export function localTime(instant, style) {
  const date = new Date(instant);
  return styles[style ?? (date.getFullYear() === new Date().getFullYear() ? "usual" : "otherYear")].format(date);
}

/**
 * With its weekday and its zone. A zone that the browser does not know gives way to the browser's own.
 * @param {string} instant
 * @param {string} [timeZone]
 * @returns {string}
 */
export function zonedTime(instant, timeZone = zone) {
  try {
    const style = { ...DATE_AND_CLOCK, year: "numeric", weekday: "short", timeZone };
    return `${new Date(instant).toLocaleString(locale, /** @type {Intl.DateTimeFormatOptions} */ (style))} (${timeZone})`;
  } catch (error) {
    if (timeZone === zone) throw error;
    return zonedTime(instant);
  }
}

/** @param {Window} window @returns {string} */
export function hours({ from, to, days = [] }) {
  const named = days?.length < 7 ? days.map((day) => t(`day.${day}`)) : [];
  return [`${from}–${to}`, ...named].join(" ");
}

/** @param {string} instant @returns {string} */
export function fromNow(instant) {
  const ms = Date.parse(instant) - Date.now();
  const [unit, length] = DISTANCES.find(([, length]) => Math.abs(ms) >= length) ?? [];
  return unit && length ? relatives.format(Math.round(ms / length), unit) : t("time.now");
}

/** @param {Date} date @returns {string} The value of a `datetime-local` input. */
export function inputTime(date) {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/**
 * Without a URL's login and query, which are often secrets. The search finds a recipient by this form too.
 * @param {any} to Text, or a push subscription.
 * @returns {string}
 */
export function recipient(to) {
  const text = typeof to === "string" ? to : (to?.endpoint ?? "");
  const [, host, path, query] = text.match(/^https?:\/\/(?:[^/?#]*@)?([^/?#]*)([^?#]*)(\?)?/i) ?? [];
  if (!host) return text;
  return typeof to === "string" ? `${host}${path}${query ? "?…" : ""}` : `${host}/…`;
}
