// Is it on time?

import { call } from "../api.js";
import { h, paint } from "../dom.js";
import { count, duration, fromNow, recipient } from "../format.js";
import { badge, card, facts, pageHeader, verdict } from "../parts/blocks.js";
import { chart } from "../parts/chart.js";
import { live } from "../parts/live.js";
import { countRetrying, retryingNotice } from "../parts/retrying.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Visit } from "../main.js" */
/** @import { Activity, Failures, ServiceStatus } from "../contract.js" */

/** A chart has 60 buckets, so these steps, in seconds, show a minute, an hour, a day and a week. */
const STEPS = [1, 60, 1440, 10_080];
const LATE_MS = 1000;
/** Counting dead letters opens a connection to the broker. */
const LETTERS_EVERY_MS = 20_000;

/** @param {Visit} visit @returns {Child} */
export function overview({ signal }) {
  /** @type {{letters: number | null, lettersTime: number}} */
  const known = { letters: null, lettersTime: 0 };
  const loadStatus = async () => {
    const deadLetters = Date.now() - known.lettersTime > LETTERS_EVERY_MS;
    /** @type {ServiceStatus} */
    const status = await call("GET", ["status"], { query: { deadLetters }, signal });
    if (deadLetters) Object.assign(known, { letters: status.broker.deadLetters, lettersTime: Date.now() });
    return status;
  };
  const parts = h("div", { class: "unboxed" });
  const top = live(signal, 2000, loadStatus, (status) => {
    paint(parts, system(status, known.letters), consumers(status));
    return h("div", { class: "card" }, judge(status), figures(status));
  });
  const loadFailures = () => Promise.all([countRetrying(signal), call("GET", ["failures"], { signal })]);
  const notice = h("div", { class: "unboxed" });
  const failures = live(signal, 15_000, loadFailures, ([retrying, found]) => {
    paint(notice, retryingNotice(retrying));
    return topFailures(found);
  });
  return [
    pageHeader(t("overview.title")),
    top.element,
    notice,
    activity(signal),
    h("div", { class: "trio" }, failures.element, parts),
  ];
}

/** @param {ServiceStatus} status @returns {HTMLElement} The worst thing that is true. */
function judge({ overdue, lateness, consumers, broker }) {
  if (!overdue || !lateness) return verdict("bad", "alert", t("verdict.noDatabase"), t("verdict.noDatabaseText"));
  if (!consumers.some(({ alive }) => alive)) {
    return verdict("bad", "alert", t("verdict.noConsumer"), t("verdict.noConsumerText"));
  }
  if (overdue.count > 0) {
    const text = t("verdict.lateText", { oldest: duration(overdue.oldestMs) });
    const link = h("a", { class: "button", href: "#/notifications?status=PENDING&time=past" }, t("verdict.seeWaiting"));
    return verdict("warn", "clock", t("verdict.late"), text, link);
  }
  const { p99Ms, sample: n } = lateness;
  const measured = p99Ms === null ? t("verdict.idleText") : t("verdict.measured", { n, p99: duration(p99Ms) });
  if (broker.state === "away") return verdict("warn", "alert", t("verdict.noBroker"), t("verdict.noBrokerText"));
  if (p99Ms !== null && p99Ms > LATE_MS) return verdict("warn", "clock", t("verdict.caughtUp"), measured);
  return verdict("good", "check", t(p99Ms === null ? "verdict.idle" : "verdict.onTime"), measured);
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

/** @param {Failures} failures @returns {Child} */
function topFailures({ items, total, capped }) {
  const rows = items.slice(0, 3).map((group) => {
    const link = h("a", { href: `#/notifications/${group.sampleId}` }, h("code", {}, group.code));
    const where = h("small", {}, h("bdi", {}, group.channel === "webhook" ? recipient(group.to) : group.channel));
    return h("li", {}, h("div", { class: "clip" }, link, where), h("b", {}, count(group.count)));
  });
  const body = total ? h("ul", { class: "rows" }, rows) : h("p", { class: "none" }, t("failures.none"));
  const all = total > 0 && h("a", { href: "#/failures" }, t("overview.allFailures", { total: count(total, capped) }));
  return card(t("failures.title"), body, all);
}

/** @param {ServiceStatus} status @param {number | null} letters @returns {HTMLElement} */
function system({ database, broker, timer }, letters) {
  const brokerTone = /** @type {const} */ ({ none: "plain", connected: "good", away: "bad" })[broker.state];
  const list = facts([
    [
      database.kind === "sqlite" ? "SQLite" : "PostgreSQL",
      database.ok ? badge("good", t("part.connected")) : badge("bad", t("part.away")),
    ],
    ["RabbitMQ", badge(brokerTone, t(`part.${broker.state}`))],
    [t("part.timer"), t(`timer.${timer}`)],
    [t("part.deadLetters"), broker.state === "connected" && letters !== null && count(letters)],
  ]);
  return card(t("overview.system"), list);
}

/** @param {ServiceStatus} status @returns {HTMLElement} */
function consumers(status) {
  const rows = status.consumers
    .toSorted((a, b) => Number(b.alive) - Number(a.alive))
    .map((consumer) => {
      const { id, name, version, alive, broker, sent, inFlight, seenTime } = consumer;
      const work = alive ? t("consumer.work", { sent, inFlight }) : t("consumer.seen", { when: fromNow(seenTime) });
      const state = !alive
        ? badge("bad", t("consumer.silent"))
        : broker === "away"
          ? badge("warn", t("consumer.noBroker"))
          : badge("good", t("consumer.alive"));
      const about = h("small", {}, work, version !== status.version && ` · ${version}`);
      return h("li", { "data-key": id }, h("div", { class: "clip" }, h("bdi", {}, name), about), state);
    });
  const none = h("p", { class: "none" }, t(status.database.ok ? "consumer.none" : "verdict.noDatabase"));
  return card(t("overview.consumers"), rows.length ? h("ul", { class: "rows" }, rows) : none);
}
