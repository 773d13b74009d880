// Lists and searches notifications.

import { queryString, session } from "../api.js";
import { h } from "../dom.js";
import { addressee, emptyState, headline, pageHeader, STATUSES, statusBadge, table, when } from "../parts/blocks.js";
import { channelSelect, field, input, valuesOf } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { Pager } from "../parts/pager.js";
import { search } from "../search.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Visit } from "../main.js" */
/** @import { Listing, Notification } from "../contract.js" */

const TIMES = /** @type {const} */ (["past", "coming"]);
const RARE_FILTERS = ["after", "before", "cause", "scheduleId", "app", "owner"];

/** @param {Visit} visit @returns {Child} */
export function notifications({ query, signal }) {
  /** @param {string} name @param {string} [type] @returns {HTMLInputElement} */
  const given = (name, type) => input(name, { type, value: query.get(name) });
  const statuses = STATUSES.map((value) =>
    h("option", { value, selected: value === query.get("status") }, t(`status.${value}`)),
  );
  const times = TIMES.map((value) =>
    h("option", { value, selected: value === query.get("time") }, t(`notifications.${value}`)),
  );
  /** @param {Event} event */
  const apply = (event) => {
    event.preventDefault();
    history.replaceState(null, "", `#/notifications${queryString(valuesOf(filters))}`);
    applied = valuesOf(filters);
    pager.reset();
    view.refresh();
  };
  const filters = h(
    "form",
    { class: "filters", onsubmit: apply, onchange: apply },
    field(
      t("notifications.search"),
      input("q", { type: "search", value: query.get("q"), placeholder: t("notifications.searchHint") }),
    ),
    field(
      t("field.status"),
      h("select", { name: "status" }, h("option", { value: "" }, t("notifications.any")), statuses),
    ),
    field(
      t("notifications.time"),
      h("select", { name: "time" }, h("option", { value: "" }, t("notifications.any")), times),
    ),
    field(t("field.channel"), channelSelect(t("notifications.any"), query.get("channel"))),
    h(
      "details",
      { open: RARE_FILTERS.some((name) => query.has(name)) },
      h("summary", {}, t("notifications.more")),
      h(
        "div",
        { class: "fields" },
        field(t("notifications.after"), given("after", "datetime-local")),
        field(t("notifications.before"), given("before", "datetime-local")),
        field(t("field.cause"), input("cause", { value: query.get("cause"), placeholder: "http_503" })),
        field(t("field.schedule"), input("scheduleId", { value: query.get("scheduleId"), placeholder: "ID" })),
        session.isAdmin && field(t("field.app"), given("app")),
        field(t("field.owner"), given("owner")),
      ),
    ),
    h("button", { hidden: true }),
  );
  let applied = valuesOf(filters);
  const pager = new Pager();

  /** @param {Listing<Notification>} listing @returns {Child} */
  const draw = ({ items, next }) => {
    const body = items.length ? rows(items) : Object.keys(applied).length ? noMatch(applied.q) : noneYet();
    return [h("div", { class: "card" }, body), pager.buttons(next, view.refresh)];
  };
  const view = live(signal, 5000, () => search(applied, pager.cursor, signal), draw);
  return [pageHeader(t("notifications.title")), filters, view.element];
}

/** @param {Notification[]} items @returns {HTMLElement} */
function rows(items) {
  const headings = [t("field.message"), t("field.to"), t("field.triggerTime"), t("field.status")];
  return table(
    "notifications linked",
    headings,
    items.map((row) => {
      const labels = [row.app !== "default" && session.isAdmin && row.app, row.group, row.key].filter(Boolean);
      const link = h("a", { href: `#/notifications/${row.id}`, dir: "auto" }, headline(row));
      const cause = row.status !== "SENT" && row.lastError && h("small", {}, h("code", {}, row.lastError.code));
      return [
        row.id,
        h("div", { class: "clip" }, link, h("small", {}, h("bdi", {}, labels.join(" · ")))),
        addressee(row),
        when(row.triggerTime),
        [statusBadge(row), cause],
      ];
    }),
  );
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
  const ways = [h("pre", {}, curl), h("a", { class: "button", href: "#/new" }, t("new.title"))];
  return emptyState("bell", t("notifications.none"), t("notifications.noneText"), ways);
}
