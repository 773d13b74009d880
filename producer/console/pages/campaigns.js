// The progress of each group.

import { link } from "../address.js";
import { appOf, call, noneIfMissing } from "../api.js";
import { h, svg } from "../dom.js";
import { count, duration, fromNow, localTime } from "../format.js";
import { badge, emptyState, headline, isolated, lines, pageHeader, sheet, TONES } from "../parts/blocks.js";
import { appChoice } from "../parts/choices.js";
import { field, input, select } from "../parts/fields.js";
import { listing } from "../parts/listing.js";
import { inWords } from "../parts/recurrence.js";
import { t } from "../text/index.js";
import { campaignActions, countOf, scopeOf } from "./campaign-actions.js";
import { pauseButton } from "./schedules.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Group, Json, ListedGroup, Page, Schedule } from "../contract.js" */
/** @import { Campaign } from "./campaign-actions.js" */
/** @typedef {Page<Campaign> & {capped: boolean}} Campaigns */

const SHOWN = 20;
/** A card names no more of the schedules that feed its group. */
const MOST_FEEDERS = 3;
const BAR_ORDER = /** @type {const} */ (["SENT", "FAILED", "EXPIRED", "CANCELLED", "SENDING", "PENDING"]);

/** @param {Visit} visit @returns {Child} */
export function campaigns(visit) {
  const { query, signal } = visit;
  const orders = [
    ["", t("campaigns.nearest")],
    ["name", t("campaigns.byName")],
  ];
  const filters = [
    field(
      t("notifications.search"),
      input("search", { type: "search", value: query.get("search"), placeholder: t("campaigns.searchHint") }),
    ),
    field(t("campaigns.order"), select("order", orders, query.get("order"))),
    field(
      t("campaigns.owners"),
      select(
        "owners",
        [
          ["", t("campaigns.apart")],
          ["joined", t("campaigns.joined")],
        ],
        query.get("owners"),
      ),
    ),
    appChoice(query.get("app"), t("field.any")).field,
  ];
  /** @param {Campaigns} page @param {Json} applied @returns {Child} */
  const draw = ({ items, capped, next }, applied) => {
    const all =
      capped &&
      !next &&
      h("a", { href: link("campaigns", { ...applied, order: "name" }) }, t("campaigns.capped", { n: items.length }));
    if (items.length) return [items.map((item) => campaignCard(item, list.refresh)), all];
    if (applied.search) return sheet(emptyState("search", t("notifications.noMatch"), t("campaigns.noMatchText")));
    const start = h("a", { class: "button", href: link("import") }, t("import.title"));
    return sheet(emptyState("flag", t("campaigns.none"), t("campaigns.noneText"), start));
  };
  const list = listing(visit, { filters, load: (applied, cursor) => load(applied, cursor, signal), draw });
  return [pageHeader(t("campaigns.title"), t("campaigns.about")), list.element];
}

/** @param {Json} filters @param {string | undefined} cursor @param {AbortSignal} signal @returns {Promise<Campaigns>} */
async function load({ owners, ...filters }, cursor, signal) {
  /** @type {Page<ListedGroup> & {capped: boolean}} */
  const page = await call("GET", ["groups"], { query: { ...filters, cursor, limit: SHOWN }, signal });
  const items = [];
  // One at a time, to leave the database's connections to the senders.
  for (const listed of owners ? joined(page.items) : page.items) {
    /** @type {Group | null} A group named `..` cannot be put in a path. */
    const progress = await call("GET", ["groups", listed.group], { query: scopeOf(listed), signal }).catch(
      noneIfMissing,
    );
    if (!progress) continue;
    const ids = progress.schedules?.slice(0, MOST_FEEDERS) ?? [];
    /** @type {(Schedule | null)[]} */
    const feeders = await Promise.all(ids.map((id) => call("GET", ["schedules", id], { signal }).catch(noneIfMissing)));
    items.push({ ...listed, ...progress, feeders: feeders.filter((found) => found !== null) });
  }
  return { ...page, items };
}

/** @param {ListedGroup[]} groups @returns {ListedGroup[]} One for each name in each app, which stands for every owner's. */
function joined(groups) {
  return [
    ...new Map(groups.map((group) => [JSON.stringify([group.app, group.group]), { ...group, owner: "*" }])).values(),
  ];
}

/** @param {Campaign} item @param {() => unknown} after @returns {HTMLElement} */
function campaignCard(item, after) {
  const { group, app, owner, total, paused, rate, lateness, expectedFinishTime: finish, feeders } = item;
  const { firstTriggerTime: first, lastTriggerTime: last } = item;
  /** @param {string} [status] @returns {string} */
  const members = (status) => link("notifications", { group, status, app: appOf(item), owner });
  const legend = BAR_ORDER.filter((status) => countOf(item, status) > 0).map((status) =>
    h(
      "a",
      { class: `key ${TONES[status]}`, href: members(status) },
      t(`status.${status}`),
      h("b", {}, count(countOf(item, status))),
    ),
  );
  const done = Math.floor((100 * (total - countOf(item, "PENDING", "SENDING"))) / (total || 1));
  const span = first && last && [...new Set([first, last])].map((time) => localTime(time)).join(" – ");
  const name = h("h2", {}, h("a", { href: members(), dir: "auto" }, group));
  const remarks = [
    rate && t("campaigns.rateIs", { rate }),
    finish && t("campaigns.finish", { time: localTime(finish), when: fromNow(finish) }),
    lateness && t("campaigns.lateness", { p99: duration(lateness.p99Ms) }),
  ].filter(Boolean);
  return h(
    "section",
    { class: "card campaign", "data-key": JSON.stringify([app, owner, group]) },
    h(
      "div",
      { class: "page-header" },
      lines(name, span, app !== "default" && appOf(item), owner === "*" ? t("campaigns.everyOwner") : owner),
      h("div", { class: "actions" }, campaignActions(item, after)),
    ),
    progressBar(item),
    h(
      "div",
      { class: "legend" },
      paused && badge("warn", t("schedule.PAUSED")),
      legend,
      h("span", { class: "muted" }, t(feeders.length ? "campaigns.soFar" : "campaigns.done", { done, total })),
    ),
    remarks.length > 0 && h("small", {}, remarks.join(" · ")),
    feeders.map((schedule) => feeder(schedule, after)),
  );
}

/** @param {Campaign} item @returns {SVGElement} */
function progressBar(item) {
  let x = 0;
  const stretches = BAR_ORDER.map((status) => {
    const width = (100 * countOf(item, status)) / (item.total || 1);
    x += width;
    return svg("rect", { class: `fill ${TONES[status]}`, x: `${x - width}%`, width: `${width}%`, height: "100%" });
  });
  return svg("svg", { class: "progress", "aria-hidden": true }, stretches);
}

/** @param {Schedule} schedule @param {() => unknown} after @returns {HTMLElement} */
function feeder(schedule, after) {
  const name = h("a", { href: link("schedules", {}, schedule.id) }, isolated(headline(schedule)));
  const words = h("p", {}, t("campaigns.fedBy"), " ", name, " · ", inWords(schedule));
  return h(
    "div",
    { class: "notice info page-header", "data-key": schedule.id },
    words,
    pauseButton(schedule, after, t("campaigns.pauseFeeder")),
  );
}
