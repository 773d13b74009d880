// One person: what is stored of them, what they were sent, and their erasure.

import { link } from "../address.js";
import { call, noneIfMissing } from "../api.js";
import { h } from "../dom.js";
import { hours, localTime, recipient } from "../format.js";
import { showJson } from "../json.js";
import { backLink, card, facts, isolated, pageHeader } from "../parts/blocks.js";
import { actionButton } from "../parts/dialog.js";
import { field, input } from "../parts/fields.js";
import { listing } from "../parts/listing.js";
import { live } from "../parts/live.js";
import { notificationTable } from "../parts/notification-table.js";
import { withDoubts } from "../parts/outcome.js";
import { FieldError } from "../problems.js";
import { t } from "../text/index.js";
import { contactQuestion } from "./contact-form.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Contact, Erased, Notification, Page } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */

/** @param {Visit} visit @returns {Child} */
export function contact(visit) {
  const { id, query, signal } = visit;
  const app = query.get("app");
  /** @returns {Promise<Contact | null>} */
  const load = () => call("GET", ["contacts", id], { query: { app }, signal }).catch(noneIfMissing);
  const stored = live(signal, 5000, load, (found) =>
    card(t("one.details"), found ? details(found) : h("p", { class: "none" }, t("contacts.missingText"))),
  );
  const history = listing(visit, {
    fixed: { app },
    /** @returns {Promise<Page<Notification>>} */
    load: (_, cursor) =>
      call("GET", ["notifications"], { query: { app, contact: id, order: "desc", limit: 50, cursor }, signal }),
    draw: ({ items }) =>
      card(
        t("contacts.history"),
        items.length ? notificationTable(items) : h("p", { class: "none" }, t("contacts.noHistory")),
        h("a", { href: link("notifications", { app, owner: id }) }, t("contacts.owned")),
      ),
  });
  const refresh = () => Promise.all([stored.refresh(), history.refresh()]);
  const actions = [
    h("a", { class: "button", href: link("new", { app, contact: id }) }, t("contacts.notify")),
    actionButton("edit", t("form.edit"), async () => contactQuestion((await load()) ?? { id }, app), refresh),
    actionButton("erase", t("contacts.erase"), () => erasure(id, app), refresh),
  ];
  return [backLink("contacts"), pageHeader(id, app, actions), stored.element, history.element];
}

/** @param {Contact} contact @returns {Child} */
function details({ to, timeZone, locale, window, muted, data, updateTime }) {
  /** @type {[string, Child][]} */
  const addresses = Object.entries(to ?? {}).map(([channel, given]) => [
    channel,
    isolated([given].flat().map(recipient).join(", ")),
  ]);
  const list = facts([
    ...addresses,
    [t("field.timeZone"), timeZone],
    [t("field.locale"), locale],
    [t("field.window"), window && hours(window)],
    [t("field.muted"), isolated(muted.join(", "))],
    [t("field.updateTime"), localTime(updateTime)],
  ]);
  return [list, data && h("div", { class: "message" }, h("pre", {}, showJson(data)))];
}

/** @param {string} id @param {string | null} app @returns {Question} */
function erasure(id, app) {
  return {
    title: t("contacts.eraseQuestion", { id }),
    fields: [h("p", {}, t("contacts.eraseText")), field(t("contacts.typeId"), input("id", { required: true }))],
    isDangerous: true,
    submit: async ({ body }) => {
      if (body.id !== id.trim()) throw new FieldError("id", t("contacts.otherId"));
      /** @type {Erased} */
      const { contact, notifications, cancelled, uncertain } = await call("DELETE", ["contacts", id], {
        query: { app },
      });
      if (!contact && !notifications) return { text: t("contacts.nothingErased"), tone: "warn" };
      return withDoubts(
        t("contacts.erased", { n: notifications, cancelled }),
        uncertain && t("campaigns.stopped", { n: uncertain }),
      );
    },
  };
}
