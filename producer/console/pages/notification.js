// Why did this one not arrive?

import { link } from "../address.js";
import { appOf, call, noneIfMissing } from "../api.js";
import { h } from "../dom.js";
import { hours, localTime, recipient } from "../format.js";
import { showJson } from "../json.js";
import { backLink, card, emptyState, facts, isolated, pageHeader, sheet } from "../parts/blocks.js";
import { chainCard } from "../parts/chain.js";
import { live } from "../parts/live.js";
import { standing, timeline } from "../parts/timeline.js";
import { t } from "../text/index.js";
import { notificationActions } from "./notification-actions.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Attempt, Notification } from "../contract.js" */

/** @param {Visit} visit @returns {Child} */
export function notification({ id, signal }) {
  /** @returns {Promise<[{items: Notification[]}, {items: Attempt[]}] | null>} Its chain has it too, if only as its one step. */
  const load = () =>
    Promise.all([
      call("GET", ["notifications", id, "chain"], { signal }),
      call("GET", ["notifications", id, "attempts"], { signal }),
    ]).catch(noneIfMissing);
  /** @type {import("../parts/live.js").Live} */
  const view = live(signal, 2000, load, (found) => {
    const row = found?.[0].items.find((step) => step.id === id.toLowerCase());
    if (!found || !row) return sheet(emptyState("search", t("one.missing"), t("one.missingText")));
    const [chain, attempts] = found;
    const story = [card(t("one.timeline"), timeline(row, attempts.items)), chainCard(chain.items, row), message(row)];
    return [
      sheet(standing(row, notificationActions(row, view.refresh))),
      h("div", { class: "split" }, h("div", { class: "stack" }, story), details(row)),
    ];
  });
  return [backLink("notifications"), pageHeader(t("one.title")), view.element];
}

/** @param {Notification} row @returns {HTMLElement} */
function message({ title, sentTitle, content, template, data, items }) {
  const body = h(
    "div",
    { class: "message" },
    (sentTitle ?? title) && h("b", { dir: "auto" }, sentTitle ?? title),
    h("p", { dir: "auto" }, content ?? (template ? t("one.fromTemplate", { template }) : "—")),
    (items ?? data) && h("pre", {}, showJson(items ?? data)),
  );
  return card(t("field.message"), body);
}

/** @param {Notification} row @returns {HTMLElement} */
function details(row) {
  const app = appOf(row);
  /** @param {string | null | undefined} text @param {string} href @returns {Child} */
  const linked = (text, href) => text && h("a", { href }, isolated(text));
  const list = facts([
    [t("field.triggerTime"), localTime(row.triggerTime)],
    [t("field.to"), isolated(recipient(row.to))],
    [t("field.contact"), linked(row.contact, link("contacts", { app }, row.contact ?? ""))],
    [t("field.sentTo"), isolated([row.sentTo ?? []].flat().map(recipient).join(", "))],
    [t("field.channel"), row.channel],
    [t("field.template"), linked(row.template, link("templates", { app }, row.template ?? ""))],
    [t("field.category"), isolated(row.category)],
    [t("field.group"), linked(row.group, link("campaigns", { app, search: row.group }))],
    [t("field.key"), isolated(row.key)],
    [t("field.app"), row.app],
    [t("field.owner"), isolated(row.owner)],
    [t("field.timeZone"), row.timeZone],
    [t("field.window"), row.window && hours(row.window)],
    [t("field.expireTime"), row.expireTime && localTime(row.expireTime)],
    [t("field.maxAttempts"), row.maxAttempts],
    [t("field.check"), isolated(recipient(row.check))],
    [
      t("field.schedule"),
      linked(row.scheduleId && t("one.firings"), link("notifications", { scheduleId: row.scheduleId })),
    ],
    [t("field.changedBy"), isolated(row.changedBy)],
    [t("field.cancelledBy"), isolated(row.cancelledBy)],
    [t("field.providerId"), isolated(row.providerId)],
    ["ID", h("code", {}, row.id)],
  ]);
  return card(t("one.details"), list);
}
