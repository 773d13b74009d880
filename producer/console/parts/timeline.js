// A notification's story: where it stands, and each thing that happened to it.

import { h } from "../dom.js";
import { duration, fromNow, localTime } from "../format.js";
import { t } from "../text/index.js";
import { overdueBy, TONES, verdict } from "./blocks.js";
import { advice } from "./causes.js";

/** @import { Child } from "../dom.js" */
/** @import { Tone } from "./blocks.js" */
/** @import { Attempt, Notification } from "../contract.js" */
/** @typedef {{time: string, tone: Tone, title: string, detail?: Child, ahead?: boolean}} Step */

/** @param {Notification} row @returns {boolean} */
export function hasExpired({ expireTime }) {
  return Boolean(expireTime && Date.parse(expireTime) < Date.now());
}

/** @param {Notification} row @param {Child} actions @returns {HTMLElement} Why it has, or has not, arrived. */
export function standing(row, actions) {
  const { status, lastError, waitingFor, nextAttemptTime: next, attempts: n } = row;
  const why = lastError ? advice(lastError.code) : "";
  const doubt = lastError?.outcome === "unknown" ? t("story.mayHaveArrived") : "";
  /** @param {Tone} tone @param {string} title @param {string[]} sentences @returns {HTMLElement} */
  const say = (tone, title, ...sentences) => {
    const picture =
      status === "SENT" ? "check" : status === "CANCELLED" ? "cross" : tone === "info" ? "clock" : "alert";
    return verdict(tone, picture, title, sentences.filter(Boolean).join(" "), actions);
  };
  switch (status) {
    case "SENT": {
      if (lastError?.code === "bounced") return say("warn", t("story.bounced"), lastError.message);
      const after = Date.parse(row.finishTime ?? row.triggerTime) - Date.parse(row.triggerTime);
      const accepted = t("story.accepted", { after: duration(Math.max(after, 0)) });
      return say("good", t("story.sent"), accepted, n > 1 ? t("story.tookAttempts", { n }) : "");
    }
    case "FAILED":
      return say("bad", t("story.failed", { n }), why, doubt, hasExpired(row) ? t("story.tooLate") : "");
    case "CANCELLED":
      return say("plain", t("story.cancelled"), t(`reason.${row.reason ?? "cancelled"}`), doubt);
    case "EXPIRED":
      return say("warn", t("story.expired"), t("story.expiredText"), why);
    case "SENDING":
      return say("info", t("story.sending"), waitingFor ? t(`why.${waitingFor}`) : t("story.sendingText", { n }));
    case "PENDING": {
      if (!next) return say("warn", t("story.willExpire"), t("story.willExpireText"));
      if (waitingFor === "window")
        return say(
          "info",
          t("story.waiting", { when: fromNow(next) }),
          t("story.held", { time: localTime(next) }),
          why,
          doubt,
        );
      if (waitingFor === "retry") return say("warn", t("story.retrying", { when: fromNow(next) }), why, doubt);
      if (waitingFor) {
        const tone = waitingFor === "outage" || waitingFor === "throttled" ? "warn" : "info";
        return say(tone, t(`waiting.${waitingFor}`), t(`why.${waitingFor}`), why, doubt);
      }
      const late = overdueBy(row);
      if (late) return say("warn", t("story.overdue", { by: duration(late) }), t("story.overdueText"), why);
      return say(
        "info",
        t("story.waiting", { when: fromNow(next) }),
        t("story.waitingText", { time: localTime(next) }),
      );
    }
  }
}

/** @param {Notification} row @param {Attempt[]} attempts @returns {HTMLElement} */
export function timeline(row, attempts) {
  const { status, triggerTime, finishTime, nextAttemptTime: next } = row;
  /** @type {Step[]} */
  const steps = [{ time: row.createTime, tone: "plain", title: t("step.created") }];
  const wasReached = triggerTime <= (finishTime ?? triggerTime);
  const ahead = !wasReached || Date.parse(triggerTime) > Date.now();
  steps.push({
    time: triggerTime,
    tone: wasReached ? "info" : "plain",
    title: t(wasReached ? "step.due" : "step.wasDue"),
    ahead,
  });
  if (row.ackTime) steps.push({ time: row.ackTime, tone: "good", title: t("step.acked") });
  for (const { time, number, code, message, outcome } of attempts) {
    const detail = h("p", { class: "quote" }, h("code", {}, code), " ", h("bdi", {}, message));
    steps.push({ time, tone: "bad", title: t(`step.${outcome}`, { n: number }), detail });
  }
  if (finishTime) steps.push({ time: finishTime, tone: TONES[status], title: t(`status.${status}`) });
  if (next && next !== triggerTime) steps.push({ time: next, tone: "info", title: t("step.next"), ahead: true });

  steps.sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  const items = steps.map(({ time, tone, title, detail, ahead }) => {
    const stamp = h("time", { datetime: time, title: time }, localTime(time, "exact"));
    return h("li", { class: ahead ? `${tone} ahead` : tone }, h("div", {}, h("b", {}, title), stamp), detail);
  });
  return h("ol", { class: "timeline" }, items);
}
