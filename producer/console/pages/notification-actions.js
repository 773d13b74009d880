// What can be done with one notification.

import { appOf, call, codeOf } from "../api.js";
import { h } from "../dom.js";
import { inputTime, localTime, zone } from "../format.js";
import { overdueBy } from "../parts/blocks.js";
import { actionButton } from "../parts/dialog.js";
import { field, input } from "../parts/fields.js";
import { optionFields, recipientFields, wordingFields } from "../parts/message-fields.js";
import { hasExpired } from "../parts/timeline.js";
import { timingForecast } from "../parts/timing.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Notification } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */
/** @import { Outcome } from "../parts/outcome.js" */

/** @param {Notification} row @param {() => unknown} after @returns {Child} */
export function notificationActions(row, after) {
  /** @param {"retry" | "edit" | "editAndRetry" | "now" | "move" | "cancel" | "dismiss"} name @param {(row: Notification) => Question} question @returns {HTMLElement} */
  const button = (name, question) => actionButton(name, t(`one.${name}`), () => question(row), after);
  switch (row.status) {
    case "FAILED":
      return [!hasExpired(row) && [button("retry", retry), button("editAndRetry", edit)], button("dismiss", cancel)];
    case "PENDING":
      // For one that is overdue, now is a later time, and so a worse place in its line.
      return [
        !overdueBy(row) && button("now", sendNow),
        button("move", move),
        button("edit", edit),
        button("cancel", cancel),
      ];
    default:
      return row.status === "SENDING" && button("cancel", cancel);
  }
}

/** @param {Notification} row As a change has left it. @returns {Outcome} */
function whenItGoes({ nextAttemptTime: next, waitingFor }) {
  if (!next) return { text: t("story.willExpireText"), tone: "warn" };
  if (waitingFor === "window") return { text: t("story.held", { time: localTime(next) }), tone: "warn" };
  if (waitingFor && waitingFor !== "retry") return { text: t(`why.${waitingFor}`), tone: "warn" };
  const isLater = Date.parse(next) > Date.now() + 1000;
  return { text: isLater ? t("one.goesAt", { time: localTime(next) }) : t("one.goesNow") };
}

/** @param {Notification} row @param {object} json @param {AbortSignal} signal @returns {Promise<Notification>} */
function dryRun(row, json, signal) {
  return call("PATCH", ["notifications", row.id], { query: { dryRun: true }, json, signal });
}

/** @param {Notification} row @returns {Child} */
function doubt({ status, lastError }) {
  return (
    status === "FAILED" &&
    lastError?.outcome === "unknown" &&
    h("p", { class: "notice warn" }, t("story.mayHaveArrived"))
  );
}

/** @param {Notification} row @returns {Question} */
function retry(row) {
  return {
    title: t("failures.question", { n: 1 }),
    fields: [h("p", {}, t("one.retryText")), doubt(row)],
    submit: ({ idempotencyKey }) =>
      call("POST", ["notifications", row.id, "retry"], { idempotencyKey }).then(whenItGoes),
  };
}

/** @param {Notification} row @returns {Question} */
function edit(row) {
  const isFailed = row.status === "FAILED";
  const path = ["notifications", row.id];
  return {
    title: t(isFailed ? "one.editAndRetry" : "one.editQuestion"),
    fields: [recipientFields(row, appOf(row)), wordingFields(row, appOf(row)), optionFields(row), doubt(row)],
    confirm: t(isFailed ? "one.saveAndRetry" : "form.save"),
    isWide: true,
    isEdit: !isFailed,
    // A contact brings a zone and a window, so it can move the notification as these other fields can.
    foresee: async (_, signal, changes) => {
      if (isFailed || !["contact", "window", "expiresAfter", "group"].some((name) => name in changes)) return null;
      const changed = await dryRun(row, changes, signal);
      return changed.nextAttemptTime === row.nextAttemptTime ? null : timingForecast(changed, new Date().toISOString());
    },
    submit: async ({ changes: json, idempotencyKey }) => {
      const saved = isFailed
        ? call("POST", [...path, "retry"], { json, idempotencyKey })
        : call("PATCH", path, { json });
      const { text, tone } = whenItGoes(await saved);
      return { text: [t("form.saved"), " ", text], tone };
    },
  };
}

/** @param {Notification} row @returns {Question} */
function move(row) {
  const time = input("triggerTime", {
    type: "datetime-local",
    step: 1,
    required: true,
    value: inputTime(new Date(row.triggerTime)),
  });
  return {
    title: t("one.moveQuestion"),
    fields: field(t("field.triggerTime"), time, t("frame.zone", { zone })),
    // In an hour that the clocks repeat, the same reading may stand for another instant. So it is never sent back.
    isEdit: true,
    foresee: async (_, signal, { triggerTime }) => {
      if (!triggerTime) return null;
      return timingForecast(
        await dryRun(row, { triggerTime: new Date(triggerTime) }, signal),
        new Date().toISOString(),
      );
    },
    // As an instant, so that the notification keeps its own zone, and with it its window.
    submit: ({ body }) =>
      call("PATCH", ["notifications", row.id], { json: { triggerTime: new Date(body.triggerTime) } }).then(whenItGoes),
  };
}

/** @param {Notification} row @returns {Question} */
function sendNow(row) {
  return {
    title: t("one.nowQuestion"),
    fields: h("p", {}, t("one.nowText")),
    submit: () => call("PATCH", ["notifications", row.id], { json: { triggerTime: "now" } }).then(whenItGoes),
  };
}

/** @param {Notification} row @returns {Question} */
function cancel(row) {
  const verb = row.status === "FAILED" ? "dismiss" : "cancel";
  /** These refusals only say that the cancel may have come too late. It holds all the same. @param {unknown} error @returns {Outcome} */
  const stopped = (error) => {
    const code = codeOf(error);
    if (code !== "being_sent" && code !== "may_have_been_sent") throw error;
    return { text: t(`one.${code}`), tone: "warn" };
  };
  return {
    title: t(`one.${verb}Question`),
    fields: h("p", {}, t(`one.${verb}Text`), row.then?.length ? [" ", t("one.stopsChain")] : null),
    isDangerous: true,
    submit: () => call("DELETE", ["notifications", row.id]).then(() => ({ text: t(`one.${verb}Done`) }), stopped),
  };
}
