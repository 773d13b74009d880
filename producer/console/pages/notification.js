// Why did this one not arrive?

import { call, noneIfMissing, queryString, session } from "../api.js";
import { h } from "../dom.js";
import { inputTime, recipient, zone } from "../format.js";
import { card, emptyState, facts, overdueBy, pageHeader } from "../parts/blocks.js";
import { act, ask } from "../parts/dialog.js";
import { field, input } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { live } from "../parts/live.js";
import { standing, timeline } from "../parts/timeline.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Visit } from "../main.js" */
/** @import { Attempt, Notification } from "../contract.js" */

/** @param {Visit} visit @returns {Child} */
export function notification({ id, signal }) {
  /** @returns {Promise<[Notification, {items: Attempt[]}] | null>} */
  const load = () =>
    Promise.all([
      call("GET", ["notifications", id], { signal }),
      call("GET", ["notifications", id, "attempts"], { signal }),
    ]).catch(noneIfMissing);
  /** @type {import("../parts/live.js").Live} */
  const view = live(signal, 2000, load, (found) => {
    if (!found) return h("div", { class: "card" }, emptyState("search", t("one.missing"), t("one.missingText")));
    const [row, attempts] = found;
    const story = h("div", { class: "stack" }, card(t("one.timeline"), timeline(row, attempts.items)), message(row));
    return [
      h("div", { class: "card" }, standing(row, actions(row, view.refresh))),
      h("div", { class: "split" }, story, details(row)),
    ];
  });
  const back = h("a", { class: "back", href: "#/notifications" }, icon("back"), t("notifications.title"));
  return [back, pageHeader(t("one.title")), view.element];
}

/** @param {Notification} row @param {() => unknown} after @returns {Child} */
function actions(row, after) {
  const path = ["notifications", row.id];
  const retry = () => act(() => call("POST", [...path, "retry"]).then(() => t("one.retried")), after);
  const cancel = () =>
    ask({
      title: t("one.cancelQuestion"),
      body: h("p", {}, t("one.cancelText")),
      confirm: t("one.cancel"),
      dangerous: true,
      change: () => call("DELETE", path).then(() => t("one.cancelled")),
      after,
    });
  const move = () => {
    const value = inputTime(new Date(row.triggerTime));
    const time = input("triggerTime", { type: "datetime-local", step: 1, required: true, value });
    ask({
      title: t("one.moveQuestion"),
      body: field(t("field.triggerTime"), time, t("frame.zone", { zone })),
      confirm: t("one.move"),
      // As an instant, so that the notification keeps its own zone, and with it its window.
      change: () => call("PATCH", path, { json: { triggerTime: new Date(time.value) } }).then(() => t("one.moved")),
      after,
    });
  };
  const now = () =>
    ask({
      title: t("one.nowQuestion"),
      body: h("p", {}, t("one.nowText")),
      confirm: t("one.now"),
      change: () => call("PATCH", path, { json: { triggerTime: "now" } }).then(() => t("one.moved")),
      after,
    });
  /** @param {"retry" | "now" | "move" | "cancel"} name @param {() => unknown} onclick @returns {HTMLElement} */
  const button = (name, onclick) =>
    h("button", { id: name, "data-key": name, class: name === "retry" && "primary", onclick }, t(`one.${name}`));
  if (row.status === "FAILED") return button("retry", retry);
  if (row.status === "PENDING") {
    // For one that is overdue, now is a later time, and so a worse place in its line.
    return [!overdueBy(row) && button("now", now), button("move", move), button("cancel", cancel)];
  }
  return row.status === "SENDING" && button("cancel", cancel);
}

/** @param {Notification} row @returns {HTMLElement} */
function message({ title, content, template, data }) {
  const body = h(
    "div",
    { class: "message" },
    title && h("b", { dir: "auto" }, title),
    h("p", { dir: "auto" }, content ?? template ?? "—"),
    data && h("pre", {}, JSON.stringify(data, null, 2)),
  );
  return card(t("field.message"), body);
}

/** @param {Notification} row @returns {HTMLElement} */
function details(row) {
  const { window: hours } = row;
  /** @param {string | null} text @returns {Child} */
  const isolated = (text) => text && h("bdi", {}, text);
  const scope = { app: session.isAdmin ? row.app : null, owner: row.owner };
  const group = h("a", { href: `#/notifications${queryString({ q: row.group, ...scope })}` }, isolated(row.group));
  const firings = h("a", { href: `#/notifications?scheduleId=${row.scheduleId}` }, t("one.firings"));
  const list = facts([
    [t("field.to"), isolated(recipient(row.to))],
    [t("field.channel"), row.channel],
    [t("field.group"), row.group && group],
    [t("field.key"), isolated(row.key)],
    [t("field.app"), row.app],
    [t("field.owner"), isolated(row.owner)],
    [t("field.timeZone"), row.timeZone],
    [t("field.window"), hours && `${hours.from}–${hours.to} ${hours.days?.join(" ") ?? ""}`],
    [t("field.expiresAfter"), row.expiresAfter],
    [t("field.maxAttempts"), row.maxAttempts],
    [t("field.schedule"), row.scheduleId && firings],
    ["ID", h("code", {}, row.id)],
  ]);
  return card(t("one.details"), list);
}
