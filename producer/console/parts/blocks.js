// The pieces that pages are made of.

import { explain } from "../api.js";
import { h } from "../dom.js";
import { fromNow, localTime, recipient } from "../format.js";
import { t } from "../text/index.js";
import { icon } from "./icons.js";

/** @import { Child } from "../dom.js" */
/** @import { Icon } from "./icons.js" */
/** @import { Notification, Recipient, Status } from "../contract.js" */
/** @typedef {"good" | "bad" | "warn" | "info" | "plain"} Tone */

/** @type {Record<Status, Tone>} */
export const TONES = {
  PENDING: "info",
  SENDING: "info",
  SENT: "good",
  FAILED: "bad",
  CANCELLED: "plain",
  EXPIRED: "warn",
};
export const STATUSES = /** @type {Status[]} */ (Object.keys(TONES));
/** Allows for the browser's clock, which is not the database's. */
const OVERDUE_MS = 5000;

/** @param {string} title @param {Child} [about] @param {Child} [actions] @returns {HTMLElement} */
export function pageHeader(title, about, actions) {
  const words = h("div", {}, h("h1", { tabindex: -1 }, title), about && h("p", { class: "muted" }, about));
  return h("div", { class: "page-header" }, words, actions && h("div", { class: "actions" }, actions));
}

/** @param {string} title @param {Child} body @param {Child} [aside] @returns {HTMLElement} */
export function card(title, body, aside) {
  return h("section", { class: "card" }, h("div", { class: "card-header" }, h("h2", {}, title), aside), body);
}

/** @param {Tone} tone @param {Icon} picture @param {string} title @param {Child} text @param {Child} [actions] @returns {HTMLElement} */
export function verdict(tone, picture, title, text, actions) {
  return h(
    "section",
    { class: `verdict ${tone}` },
    h("span", { class: "seal" }, icon(picture)),
    h("div", {}, h("h2", { "aria-live": "polite" }, title), h("p", {}, text)),
    actions && h("div", { class: "actions" }, actions),
  );
}

/** @param {Tone} tone @param {string} text @returns {HTMLElement} */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {Notification} row @returns {number} For how many milliseconds, or 0. */
export function overdueBy({ nextAttemptTime: next }) {
  const late = next ? Date.now() - Date.parse(next) : 0;
  return late > OVERDUE_MS ? late : 0;
}

/** @param {Notification} row @returns {HTMLElement} A pending one that is in trouble says so. */
export function statusBadge(row) {
  const { status, lastError } = row;
  if (status === "PENDING" && overdueBy(row)) return badge("warn", t("status.overdue"));
  if (status === "PENDING" && lastError) return badge("warn", t("status.retrying"));
  return badge(TONES[status], t(`status.${status}`));
}

/** @param {string} instant @returns {HTMLElement} Local time, with the distance from now under it. */
export function when(instant) {
  const time = h("time", { datetime: instant, title: instant }, localTime(instant));
  return h("div", { class: "when" }, time, h("small", {}, fromNow(instant)));
}

/** @param {{channel: string, to?: Recipient}} row @returns {HTMLElement} */
export function addressee({ channel, to }) {
  return h("div", { class: "clip" }, to && h("bdi", {}, recipient(to)), h("small", {}, channel));
}

/** @param {{title?: string | null, content: string | null, template?: string | null}} row @returns {string} */
export function headline({ title, content, template }) {
  return (title?.trim() || content?.trim() || template || "—").slice(0, 200);
}

/**
 * On a phone each row becomes a block.
 * @param {string} name Its class.
 * @param {string[]} headings
 * @param {[key: string, ...cells: Child[]][]} rows
 * @returns {HTMLElement}
 */
export function table(name, headings, rows) {
  const head = headings.map((heading) => h("th", { scope: "col" }, heading));
  const body = rows.map(([key, ...cells]) => {
    const data = cells.map((cell) => h("td", {}, cell));
    return h("tr", { "data-key": key }, data);
  });
  return h("table", { class: name }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/** @param {[name: string, value: Child][]} pairs @returns {HTMLElement} Pairs with no value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  const rows = given.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));
  return h("dl", { class: "facts" }, rows);
}

/** @param {Icon} picture @param {string} title @param {Child} text @param {Child} [action] @returns {HTMLElement} */
export function emptyState(picture, title, text, action) {
  const seal = h("span", { class: "seal plain" }, icon(picture));
  return h("div", { class: "empty" }, seal, h("h2", {}, title), h("p", { class: "muted" }, text), action);
}

/** @param {unknown} error @param {() => unknown} again @returns {HTMLElement} */
export function errorState(error, again) {
  const button = h("button", { onclick: again }, icon("retry"), t("error.again"));
  return h("div", { class: "card", role: "alert" }, emptyState("alert", t("error.title"), explain(error), button));
}
