// Judges the service: the worst thing that is true, and then the others.

import { link } from "../address.js";
import { h } from "../dom.js";
import { count, duration } from "../format.js";
import { verdict } from "../parts/blocks.js";
import { receiverOf } from "../parts/causes.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Failures, Notification, ServiceStatus } from "../contract.js" */
/** @typedef {{status: ServiceStatus, failures?: Failures, lastExpired?: Notification}} Findings */
/** @typedef {{tone: "bad" | "warn", title: string, text: string, href?: string}} Concern */

const LATE_MS = 1000;
/** The status counts what ended unsent within this time. */
const RECENT_MS = 3_600_000;

/** @param {Findings} findings @returns {{verdict: HTMLElement, others: Child}} */
export function judge(findings) {
  const [worst, ...rest] = concerns(findings);
  const others = rest.map(({ tone, title, text, href }) =>
    h(href ? "a" : "p", { class: `notice ${tone}`, href }, h("b", {}, title), " · ", text),
  );
  if (worst) {
    const look = worst.href && h("a", { class: "button", href: worst.href }, t("verdict.look"));
    return { verdict: verdict(worst.tone, "alert", worst.title, worst.text, look), others };
  }
  const isIdle = findings.status.lateness?.p99Ms == null;
  return {
    verdict: verdict("good", "check", t(isIdle ? "verdict.idle" : "verdict.onTime"), measured(findings.status)),
    others,
  };
}

/** @param {{app: string, channel: string, host?: string | null}} backlog @returns {string} The list of what waits for a receiver. */
export function backlogLink({ app, channel, host }) {
  return link("notifications", { status: "PENDING", time: "past", app, channel, q: host });
}

/** @param {Findings} findings @returns {Concern[]} The worst first. */
function concerns({ status, failures, lastExpired }) {
  const { overdue, retrying, unsent, lateness, consumers, broker, sources } = status;
  if (!overdue || !retrying || !unsent)
    return [{ tone: "bad", title: t("verdict.noDatabase"), text: t("verdict.noDatabaseText") }];
  /** @type {Concern[]} */
  const found = [];
  /** @param {string} title @param {string} text @param {string} [href] */
  const warn = (title, text, href) => found.push({ tone: "warn", title, text, href });

  if (!consumers.some(({ alive }) => alive))
    found.push({ tone: "bad", title: t("verdict.noConsumer"), text: t("verdict.noConsumerText") });
  if (unsent.failed) {
    /** @param {string} time @returns {boolean} */
    const isRecent = (time) => Date.parse(status.time) - Date.parse(time) < RECENT_MS;
    // The groups come largest first. One that began long ago may be large with little that is new.
    const groups = failures?.items ?? [];
    const most =
      groups.find(({ firstTime }) => isRecent(firstTime)) ?? groups.find(({ lastTime }) => isRecent(lastTime));
    warn(
      t("verdict.failed", { n: unsent.failed }),
      most ? blame(most.app, receiverOf(most), most.code) : "",
      link("failures"),
    );
  }
  const [late] = overdue.backlogs;
  if (late) {
    const text = `${t("verdict.lateText", { oldest: duration(overdue.oldestMs) })} ${blame(late.app, late.host ?? late.channel, late.cause)}`;
    warn(t("verdict.late"), text, backlogLink(late));
  }
  if (unsent.expired) {
    const text = lastExpired
      ? blame(lastExpired.app, receiverOf(lastExpired), lastExpired.lastError?.code, "verdict.latest")
      : "";
    warn(t("verdict.expired", { n: unsent.expired }), text, link("notifications", { status: "EXPIRED" }));
  }
  const [retry] = retrying.backlogs;
  if (retry) {
    const n = retrying.capped ? count(retrying.count, true) : retrying.count;
    warn(t("verdict.retrying", { n }), blame(retry.app, retry.host ?? retry.channel, retry.cause), backlogLink(retry));
  }
  for (const { name, state } of sources)
    if (state !== "working") warn(t("verdict.source", { name }), t("verdict.sourceText"));
  if (broker.state === "away" || consumers.some((consumer) => consumer.alive && consumer.broker === "away"))
    warn(t("verdict.noBroker"), t("verdict.noBrokerText"));
  if (!late && (lateness?.p99Ms ?? 0) > LATE_MS) warn(t("verdict.caughtUp"), measured(status));
  return found;
}

/**
 * @param {string} app
 * @param {string} receiver
 * @param {string | null | undefined} cause
 * @param {"verdict.most" | "verdict.latest"} [phrase]
 * @returns {string}
 */
function blame(app, receiver, cause, phrase = "verdict.most") {
  return [t(phrase, { app, receiver }), cause && t("verdict.cause", { cause })].filter(Boolean).join(" ");
}

/** @param {ServiceStatus} status @returns {string} */
function measured({ lateness }) {
  return lateness?.p99Ms == null
    ? t("verdict.idleText")
    : t("verdict.measured", { n: lateness.sample, p99: duration(lateness.p99Ms) });
}
