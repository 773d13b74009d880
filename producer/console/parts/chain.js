// A chain's steps: those that have been made, and those that may still come.

import { link } from "../address.js";
import { h } from "../dom.js";
import { localTime, recipient } from "../format.js";
import { t } from "../text/index.js";
import { card, isolated, statusBadge, TONES } from "./blocks.js";

/** @import { Child } from "../dom.js" */
/** @import { Json, Notification } from "../contract.js" */

/** @param {Notification[]} steps @param {Notification} current @returns {Child} Nothing, if it is in no chain. */
export function chainCard(steps, current) {
  const last = steps.at(-1);
  const planned = last?.then ?? [];
  if (steps.length + planned.length < 2) return null;
  const isOpen = last?.status === "PENDING" || last?.status === "SENDING";
  const items = [
    steps.map((step, index) => madeStep(step, index + 1, step === current)),
    planned.map((step, index) => plannedStep(step, steps.length + index + 1, isOpen)),
  ];
  return card(t("chain.title"), h("ol", { class: "timeline chain" }, items));
}

/** @param {Json} step @param {number} n @returns {Child} */
function name({ channel, to, contact }, n) {
  const way = [channel, to ? recipient(to) : contact].filter(Boolean).join(" · ");
  return [t("chain.step", { n }), way && [" · ", isolated(way)]];
}

/** @param {Notification} step @param {number} n @param {boolean} isCurrent @returns {HTMLElement} */
function madeStep(step, n, isCurrent) {
  const title = isCurrent
    ? h("b", {}, name(step, n))
    : h("a", { href: link("notifications", {}, step.id) }, name(step, n));
  const time = step.finishTime ?? step.nextAttemptTime ?? step.triggerTime;
  const remark = step.ackTime ? t("step.acked") : step.reason ? t(`reason.${step.reason}`) : step.lastError?.code;
  return h(
    "li",
    { class: TONES[step.status] },
    h("div", {}, title, h("time", { datetime: time }, localTime(time))),
    h("p", { class: "muted" }, statusBadge(step), " ", remark),
  );
}

/** @param {Json} step @param {number} n @param {boolean} isOpen @returns {HTMLElement} */
function plannedStep(step, n, isOpen) {
  const condition = !isOpen
    ? t("chain.unneeded")
    : step.after
      ? t("chain.escalation", { after: step.after })
      : t("chain.fallback");
  return h(
    "li",
    { class: "plain ahead" },
    h("div", {}, h("span", {}, name(step, n))),
    h("p", { class: "muted" }, condition),
  );
}
