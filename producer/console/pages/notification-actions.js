// What can be done with one notification.

import { appOf, call, codeOf } from "../api.js";
import { h } from "../dom.js";
import { fromNow, inputTime, localTime, zone, zonedTime } from "../format.js";
import { overdueBy } from "../parts/blocks.js";
import { actionButton, questionButton } from "../parts/dialog.js";
import { field, input } from "../parts/fields.js";
import { optionFields, recipientFields, wordingFields } from "../parts/message-fields.js";
import { hasExpired } from "../parts/timeline.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Notification } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */
/** @import { Outcome } from "../parts/outcome.js" */

/** @param {Notification} row @param {() => unknown} after @returns {Child} */
export function notificationActions(row, after) {
  /** @param {"edit" | "editAndRetry" | "now" | "move" | "cancel" | "dismiss"} name @param {(row: Notification) => Question} question @returns {HTMLElement} */
  const button = (name, question) => questionButton(name, t(`one.${name}`), () => question(row), after);
  const retry = () => call("POST", ["notifications", row.id, "retry"]).then(whenItGoes);
  switch (row.status) {
    case "FAILED": {
      const retries = [actionButton("retry", t("one.retry"), retry, after), button("editAndRetry", edit)];
      return [!hasExpired(row) && retries, button("dismiss", cancel)];
    }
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

/** @param {Notification} row @returns {Question} */
function edit(row) {
  const isFailed = row.status === "FAILED";
  const path = ["notifications", row.id];
  return {
    title: t(isFailed ? "one.editAndRetry" : "one.editQuestion"),
    fields: [recipientFields(row, appOf(row)), wordingFields(row, appOf(row)), optionFields(row)],
    confirm: t(isFailed ? "one.saveAndRetry" : "form.save"),
    isWide: true,
    isEdit: !isFailed,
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
  const unchanged = time.value;
  return {
    title: t("one.moveQuestion"),
    fields: field(t("field.triggerTime"), time, t("frame.zone", { zone })),
    // In an hour that the clocks repeat, the same reading may stand for another instant. So it is never sent back.
    isEdit: true,
    foresee: async ({ triggerTime }) => {
      if (!triggerTime || triggerTime === unchanged) return null;
      const instant = new Date(triggerTime).toISOString();
      if (Date.parse(instant) < Date.now())
        return { preview: null, warning: t("new.past", { time: zonedTime(instant) }) };
      return { preview: `${zonedTime(instant)} · ${fromNow(instant)}` };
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
