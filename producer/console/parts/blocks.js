// The pieces that pages are made of.

import { lastList } from "../address.js";
import { h } from "../dom.js";
import { fromNow, localTime, recipient } from "../format.js";
import { explain } from "../problems.js";
import { t } from "../text/index.js";
import { icon } from "./icons.js";

/** @import { Child } from "../dom.js" */
/** @import { Icon } from "./icons.js" */
/** @import { Notification, Status } from "../contract.js" */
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

/** @param {"notifications" | "schedules" | "contacts" | "templates"} section @returns {HTMLElement} To its list, as it was left. */
export function backLink(section) {
  return h("a", { class: "back", href: lastList(section) }, icon("back"), t(`${section}.title`));
}

/** @param {Child[]} content @returns {HTMLElement} A card with no heading. */
export function sheet(...content) {
  return h("div", { class: "card" }, content);
}

/** @param {Child} text @returns {Child} Users' text, which must not turn the writing around it. */
export function isolated(text) {
  return text && h("bdi", {}, text);
}

/** @param {Child} first @param {Child[]} remarks @returns {HTMLElement} A line, and the remarks that there are under it. */
export function lines(first, ...remarks) {
  const given = remarks.filter(Boolean).map((remark, index) => [index > 0 && " · ", isolated(remark)]);
  return h("div", { class: "clip" }, first, given.length > 0 && h("small", {}, given));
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

/** @param {Notification} row @returns {number} For how many milliseconds, or 0. What is held back on purpose is not overdue. */
export function overdueBy({ nextAttemptTime: next, waitingFor }) {
  const late = next && waitingFor !== "paused" && waitingFor !== "rate" ? Date.now() - Date.parse(next) : 0;
  return late > OVERDUE_MS ? late : 0;
}

/** @param {Notification} row @returns {HTMLElement} One that waits for more than its time says for what. */
export function statusBadge(row) {
  const { status, waitingFor } = row;
  if (waitingFor)
    return badge(["retry", "outage", "throttled"].includes(waitingFor) ? "warn" : "info", t(`waiting.${waitingFor}`));
  if (status === "PENDING" && overdueBy(row)) return badge("warn", t("status.overdue"));
  return badge(TONES[status], t(`status.${status}`));
}

/** @param {string} instant @returns {HTMLElement} Local time, with the distance from now under it. */
export function when(instant) {
  const time = h("time", { datetime: instant, title: instant }, localTime(instant));
  return h("div", { class: "when" }, time, h("small", {}, fromNow(instant)));
}

/** @param {{channel: string, to?: unknown, contact?: string | null}} row @returns {HTMLElement} */
export function addressee({ channel, to, contact }) {
  return lines(isolated(to ? recipient(to) : contact), channel);
}

/** @param {{title?: string | null, content?: string | null, template?: string | null}} row @returns {string} */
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

/** @param {string} title @returns {HTMLElement} */
export function notFound(title) {
  return sheet(emptyState("search", title, t("missing.thing")));
}

/** @param {unknown} error @param {() => unknown} again @returns {HTMLElement} */
export function errorState(error, again) {
  const button = h("button", { onclick: again }, icon("retry"), t("error.again"));
  return h("div", { class: "card", role: "alert" }, emptyState("alert", t("error.title"), explain(error), button));
}
