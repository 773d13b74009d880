// Lists and searches notifications.

import { link } from "../address.js";
import { call, session } from "../api.js";
import { h } from "../dom.js";
import { emptyState, pageHeader, STATUSES, sheet } from "../parts/blocks.js";
import { appChoice, channelSelect } from "../parts/choices.js";
import { field, folded, input, row, select } from "../parts/fields.js";
import { listing } from "../parts/listing.js";
import { notificationTable } from "../parts/notification-table.js";
import { t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Json, Notification, Page } from "../contract.js" */

const PAGE_SIZE = 50;
const TIMES = /** @type {const} */ (["past", "coming"]);
const TEXT_FILTERS = /** @type {const} */ (["group", "contact", "owner", "cause", "destination", "scheduleId"]);

/** @param {Visit} visit @returns {Child} */
export function notifications(visit) {
  /** @param {Page<Notification>} page @param {Json} filters @returns {Child} */
  const draw = ({ items }, filters) =>
    sheet(items.length ? notificationTable(items) : Object.keys(filters).length ? noMatch(filters.q) : noneYet());
  const list = listing(visit, {
    filters: filterFields(visit.query),
    load: (filters, cursor) => load(filters, cursor, visit.signal),
    draw,
  });
  return [pageHeader(t("notifications.title")), list.element];
}

/** @param {URLSearchParams} query @returns {Child} */
function filterFields(query) {
  const any = ["", t("field.any")];
  const statuses = STATUSES.map((value) => [value, t(`status.${value}`)]);
  const times = TIMES.map((value) => [value, t(`notifications.${value}`)]);
  const app = appChoice(query.get("app"), t("field.any"));
  const search = input("q", { type: "search", value: query.get("q"), placeholder: t("notifications.searchHint") });
  const rare = row(
    app.field,
    /** @type {const} */ (["after", "before"]).map((name) =>
      field(t(`notifications.${name}`), input(name, { type: "datetime-local", value: query.get(name) })),
    ),
    TEXT_FILTERS.map((name) =>
      field(
        t(`field.${name}`),
        input(name, { value: query.get(name), placeholder: name === "owner" && t("notifications.ownerHint") }),
      ),
    ),
  );
  return [
    field(t("notifications.search"), search),
    field(t("field.status"), select("status", [any, ...statuses], query.get("status"))),
    field(t("notifications.time"), select("time", [any, ...times], query.get("time"))),
    field(t("field.channel"), channelSelect(t("field.any"), query.get("channel"), app.control)),
    folded(
      t("notifications.more"),
      rare,
      [...TEXT_FILTERS, "after", "before", "app"].some((name) => query.has(name)),
    ),
  ];
}

/** @param {Json} filters @param {string | undefined} cursor @param {AbortSignal} signal @returns {Promise<Page<Notification>>} */
function load({ time, ...filters }, cursor, signal) {
  /** @param {string | undefined} local @param {boolean} withNow @returns {string[]} Earliest first. */
  const instants = (local, withNow) =>
    [local ? new Date(local) : [], withNow ? new Date() : []]
      .flat()
      .map((date) => date.toISOString())
      .sort();
  const after = instants(filters.after, time === "coming").at(-1);
  const before = instants(filters.before, time === "past").at(0);
  // What is waiting reads best from the next one on, and anything else from the latest back.
  const order = filters.status === "PENDING" || (after && !before) ? "asc" : "desc";
  const query = { ...filters, after, before, order, cursor, limit: PAGE_SIZE };
  return call("GET", filters.q ? ["notifications", "search"] : ["notifications"], { query, signal });
}

/** @param {string | undefined} sought @returns {HTMLElement} */
function noMatch(sought) {
  const why = t(sought ? "notifications.noMatchText" : "notifications.filteredOut");
  return emptyState("search", t("notifications.noMatch"), why);
}

/** @returns {HTMLElement} */
function noneYet() {
  const key = session.key ? ' -H "Authorization: Bearer $KEY"' : "";
  const curl = `curl ${new URL("api/notifications", location.href)}${key} \\\n  --json '{"content": "Stand up", "delay": "5s"}'`;
  const ways = [h("pre", {}, curl), h("a", { class: "button", href: link("new") }, t("new.title"))];
  return emptyState("bell", t("notifications.none"), t("notifications.noneText"), ways);
}
