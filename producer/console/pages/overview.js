// Is it on time?

import { link } from "../address.js";
import { call } from "../api.js";
import { h, paint } from "../dom.js";
import { count, duration } from "../format.js";
import { card, lines, pageHeader, sheet } from "../parts/blocks.js";
import { receiverOf } from "../parts/causes.js";
import { chart } from "../parts/chart.js";
import { live } from "../parts/live.js";
import { t } from "../text/index.js";
import { consumers, outboxes, receivers, system } from "./overview-parts.js";
import { judge } from "./overview-verdict.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Activity, Failures, ServiceStatus } from "../contract.js" */
/** @import { Findings } from "./overview-verdict.js" */

/** A chart has 60 buckets, so these steps, in seconds, show a minute, an hour, a day and a week. */
const STEPS = [1, 60, 1440, 10_080];
/** Counting dead letters opens a connection to the broker, and grouping failures reads many rows. */
const COSTLY_EVERY_MS = 15_000;

/** @param {Visit} visit @returns {Child} */
export function overview({ signal }) {
  const parts = h("div", { class: "trio" });
  const top = live(signal, 2000, findingsLoader(signal), (findings) => {
    const { status, failures, letters } = findings;
    const { verdict, others } = judge(findings);
    paint(parts, topFailures(failures), system(status, letters), consumers(status), outboxes(status));
    return [sheet(verdict, figures(status)), others, receivers(status)];
  });
  return [pageHeader(t("overview.title")), top.element, activity(signal), parts];
}

/**
 * What is costly is read seldom, and at once when the first failure or expiry needs its cause.
 * @param {AbortSignal} signal
 * @returns {() => Promise<Findings & {letters?: number | null}>}
 */
function findingsLoader(signal) {
  /** @type {Omit<Findings, "status"> & {letters?: number | null}} */
  let costly = {};
  let readTime = 0;
  let readFor = "";
  return async () => {
    const isDue = Date.now() - readTime > COSTLY_EVERY_MS;
    /** @type {ServiceStatus} */
    const status = await call("GET", ["status"], { query: { deadLetters: isDue }, signal });
    if (!status.unsent) return { status };
    const kindsOfTrouble = String([status.unsent.failed > 0, status.unsent.expired > 0]);
    if (isDue || kindsOfTrouble !== readFor) {
      const latest = { status: "EXPIRED", order: "desc", limit: 1 };
      const [failures, expired] = await Promise.all([
        call("GET", ["failures"], { signal }),
        call("GET", ["notifications"], { query: latest, signal }),
      ]);
      costly = { failures, lastExpired: expired.items[0], letters: isDue ? status.broker.deadLetters : costly.letters };
      readFor = kindsOfTrouble;
      if (isDue) readTime = Date.now();
    }
    return { status, ...costly };
  };
}

/** @param {ServiceStatus} status @returns {HTMLElement} */
function figures({ lateness, overdue }) {
  /** @param {number | null | undefined} ms @returns {string} */
  const late = (ms) => (ms == null ? "—" : duration(ms));
  const tiles = [
    [t("figure.p50"), late(lateness?.p50Ms)],
    [t("figure.p99"), late(lateness?.p99Ms)],
    [t("figure.max"), late(lateness?.maxMs)],
    [t("figure.overdue"), overdue ? count(overdue.count, overdue.capped) : "—"],
  ];
  const items = tiles.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));
  return h("dl", { class: "figures" }, items);
}

/** @param {AbortSignal} signal @returns {HTMLElement} */
function activity(signal) {
  let stepSeconds = 60;
  /** @type {number | null} */
  let picked = null;
  /** @param {number | null} index */
  const pick = (index) => {
    if (index === picked) return;
    picked = index;
    view.redraw();
  };
  /** @param {number} step @returns {HTMLElement} */
  const stepButton = (step) => {
    const onclick = () => {
      stepSeconds = step;
      view.refresh();
    };
    return h("button", { "aria-pressed": step === stepSeconds, onclick }, duration(step * 60_000));
  };
  /** @param {Activity} data @returns {Child} */
  const draw = (data) => {
    const steps = h("div", { class: "segments", role: "group", "aria-label": t("chart.span") }, STEPS.map(stepButton));
    return card(t("chart.title"), chart(data, picked, pick), steps);
  };
  const view = live(signal, 3000, () => call("GET", ["activity"], { query: { stepSeconds }, signal }), draw);
  return view.element;
}

/** @param {Failures | undefined} failures @returns {Child} */
function topFailures(failures) {
  if (!failures) return null;
  const { items, total, capped } = failures;
  const rows = items.slice(0, 3).map((group) => {
    const cause = h("a", { href: link("notifications", {}, group.sampleId) }, h("code", {}, group.code));
    return h("li", {}, lines(cause, group.app, receiverOf(group)), h("b", {}, count(group.count)));
  });
  const body = total ? h("ul", { class: "rows" }, rows) : h("p", { class: "none" }, t("failures.noneYet"));
  const all =
    total > 0 && h("a", { href: link("failures") }, t("overview.allFailures", { total: count(total, capped) }));
  return card(t("failures.title"), body, all);
}
