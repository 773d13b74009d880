// The progress of each group, and the changes that apply to a whole one.

import { call, EMPTY, noneIfMissing, queryString, session } from "../api.js";
import { h, svg } from "../dom.js";
import { count, localTime } from "../format.js";
import { emptyState, pageHeader, STATUSES, TONES } from "../parts/blocks.js";
import { ask } from "../parts/dialog.js";
import { field, input } from "../parts/forms.js";
import { live } from "../parts/live.js";
import { t } from "../text/index.js";

/** @import { Query } from "../api.js" */
/** @import { Child } from "../dom.js" */
/** @import { Visit } from "../main.js" */
/** @import { Group, GroupProgress } from "../contract.js" */
/** @typedef {Group & GroupProgress} Campaign */

const SHOWN = 20;
/** Counting a group reads all its rows, so one that has finished is counted seldom. */
const FINISHED_EVERY_MS = 60_000;
const BAR_ORDER = /** @type {const} */ (["SENT", "FAILED", "EXPIRED", "CANCELLED", "SENDING", "PENDING"]);

/** @param {Group} group @returns {{app: string | null, owner: string | null}} */
const scopeOf = ({ app, owner }) => ({ app: session.isAdmin ? app : null, owner });
/** @param {Group} group @returns {string} */
const keyOf = ({ app, owner, group }) => JSON.stringify([app, owner, group]);

/** @param {Visit} visit @returns {Child} */
export function campaigns({ signal }) {
  /** @type {Map<string, {progress: GroupProgress, until: number}>} */
  const counted = new Map();
  /** @returns {Promise<{items: Campaign[], capped: boolean}>} */
  const load = async () => {
    /** @type {{items: Group[], capped: boolean}} */
    const groups = await call("GET", ["groups"], { query: { limit: SHOWN }, signal });
    const items = [];
    // One at a time, to leave the database's connections to the senders.
    for (const group of groups.items) {
      let known = counted.get(keyOf(group));
      if (!known || known.until < Date.now()) {
        /** @type {GroupProgress | null} */
        const progress = await call("GET", ["groups", group.group], { query: scopeOf(group), signal }).catch(
          noneIfMissing,
        );
        if (!progress) continue;
        const isOpen = progress.counts.PENDING + progress.counts.SENDING > 0;
        const until = isOpen ? Date.parse(group.firstTriggerTime) : Number.POSITIVE_INFINITY;
        known = { progress, until: Math.min(until, Date.now() + FINISHED_EVERY_MS) };
        counted.set(keyOf(group), known);
      }
      items.push({ ...known.progress, ...group });
    }
    return { items, capped: groups.capped };
  };
  const recount = () => {
    counted.clear();
    view.refresh();
  };
  const view = live(signal, 4000, load, ({ items, capped }) => {
    if (items.length) {
      const more = capped && h("p", { class: "muted" }, t("campaigns.capped", { n: items.length }));
      return [items.map((item) => campaign(item, recount)), more];
    }
    const link = h("a", { class: "button", href: "#/import" }, t("import.title"));
    return h("div", { class: "card" }, emptyState("flag", t("campaigns.none"), t("campaigns.noneText"), link));
  });
  return [pageHeader(t("campaigns.title"), t("campaigns.about")), view.element];
}

/** @param {Campaign} item @param {() => unknown} after @returns {HTMLElement} */
function campaign(item, after) {
  const { group, counts, firstTriggerTime: first, lastTriggerTime: last } = item;
  const total = STATUSES.reduce((sum, status) => sum + counts[status], 0);
  const open = counts.PENDING + counts.SENDING;
  /** @param {string} [status] @returns {string} */
  const list = (status) => `#/notifications${queryString({ q: group, status, ...scopeOf(item) })}`;

  let x = 0;
  const stretches = BAR_ORDER.map((status) => {
    const width = (100 * counts[status]) / (total || 1);
    x += width;
    return svg("rect", { class: `fill ${TONES[status]}`, x: `${x - width}%`, width: `${width}%`, height: "100%" });
  });
  const legend = BAR_ORDER.filter((status) => counts[status] > 0).map((status) =>
    h(
      "a",
      { class: `key ${TONES[status]}`, href: list(status) },
      t(`status.${status}`),
      h("b", {}, count(counts[status])),
    ),
  );

  /** @param {"shift" | "cancel" | "retry"} verb @param {number} n @param {() => Child} body @returns {Child} */
  const button = (verb, n, body) => {
    /** @param {Record<string, string>} values @returns {Promise<string>} */
    const change = async (values) => {
      // Each owner's group has a card of its own, so a card with no owner means the app's group alone.
      /** @type {Query} */
      const query = { ...scopeOf(item), owner: item.owner ?? EMPTY };
      const json = verb === "shift" ? values : undefined;
      const { affected, uncertain, schedules } = await call("POST", ["groups", group, verb], { query, json });
      const remarks = [
        uncertain && t("campaigns.uncertain", { n: uncertain }),
        schedules && t("campaigns.fed", { n: schedules.length }),
      ];
      return [t("campaigns.changed", { n: affected }), ...remarks.filter(Boolean)].join(" ");
    };
    const [title, confirm] = [t(`campaigns.${verb}Question`, { n, group }), t(`campaigns.${verb}`)];
    const onclick = () => ask({ title, body: body(), confirm, dangerous: verb === "cancel", change, after });
    return n > 0 && h("button", { "data-key": verb, onclick }, confirm);
  };
  const scope = [session.isAdmin && item.app !== "default" && item.app, item.owner].filter(Boolean);
  const span = first === last ? localTime(first) : `${localTime(first)} – ${localTime(last)}`;
  const done = Math.floor((100 * (total - open)) / (total || 1));
  return h(
    "section",
    { class: "card campaign", "data-key": keyOf(item) },
    h(
      "div",
      { class: "page-header" },
      h(
        "div",
        { class: "clip" },
        h("h2", {}, h("a", { href: list(), dir: "auto" }, group)),
        h("small", {}, [span, ...scope].join(" · ")),
      ),
      h(
        "div",
        { class: "actions" },
        button("retry", counts.FAILED, () => h("p", {}, t("failures.questionText"))),
        button("shift", counts.PENDING, () =>
          field(t("campaigns.by"), input("by", { required: true }), t("campaigns.byHint")),
        ),
        button("cancel", open + counts.FAILED, () => h("p", {}, t("campaigns.cancelText"))),
      ),
    ),
    svg("svg", { class: "progress", "aria-hidden": true }, stretches),
    h("div", { class: "legend" }, legend, h("span", { class: "muted" }, t("campaigns.done", { done, total }))),
  );
}
