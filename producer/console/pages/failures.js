// Failures by app, cause and destination, each with its advice, its replay and its dismissal.

import { link } from "../address.js";
import { appOf, call } from "../api.js";
import { h } from "../dom.js";
import { count, fromNow, recipient } from "../format.js";
import { emptyState, isolated, pageHeader, sheet } from "../parts/blocks.js";
import { advice, receiverOf } from "../parts/causes.js";
import { actionButton } from "../parts/dialog.js";
import { checkbox } from "../parts/fields.js";
import { live } from "../parts/live.js";
import { retried } from "../parts/outcome.js";
import { t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Failures, FailureSummary } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */

/** @param {Visit} visit @returns {Child} */
export function failures({ signal }) {
  /** @type {{count: number, troubleLeft: number} | undefined} The last replay from this page, and what it did not touch. */
  let replay;

  /** @param {Failures} found @param {object} json The filter. @param {number} total @param {"retry" | "retryAll"} name @returns {Child} */
  const buttons = (found, json, total, name) => {
    const n = found.capped ? count(total, true) : total;
    /** @returns {Question} */
    const retry = () => ({
      title: t("failures.question", { n }),
      fields: [h("p", {}, t("failures.questionText")), checkbox("uncertain", t("failures.evenUncertain"))],
      submit: async ({ body, idempotencyKey }) => {
        const request = { json: { ...json, uncertain: Boolean(body.uncertain) }, idempotencyKey };
        const answer = await call("POST", ["failures", "retry"], request);
        // Past the bound, the counts cannot tell how it ended.
        replay =
          answer.affected && !found.capped
            ? { count: answer.affected, troubleLeft: trouble(found) - answer.affected }
            : undefined;
        return retried(answer, total);
      },
    });
    /** @returns {Question} */
    const dismiss = () => ({
      title: t("failures.dismissQuestion", { n }),
      fields: h("p", {}, t("one.dismissText")),
      isDangerous: true,
      submit: async ({ idempotencyKey }) => {
        const { affected } = await call("POST", ["failures", "cancel"], { json, idempotencyKey });
        replay = undefined;
        return { text: t("failures.dismissed", { n: affected }) };
      },
    });
    return h(
      "div",
      { class: "actions" },
      actionButton(name, t(name === "retry" ? "one.retry" : "failures.retryAll"), retry, view.refresh),
      name === "retry" && actionButton("dismiss", t("one.dismiss"), dismiss, view.refresh),
    );
  };

  /** @param {Failures} found @returns {Child} */
  const progress = (found) => {
    const { replaying } = found.unsettled;
    if (replaying) return h("p", { class: "notice info" }, t("failures.replaying", { n: replaying }));
    if (!replay) return null;
    const isClean = trouble(found) <= replay.troubleLeft;
    return h(
      "p",
      { class: `notice ${isClean ? "good" : "warn"}` },
      t(isClean ? "failures.replayed" : "failures.failedAgain", { n: replay.count }),
    );
  };

  /** @param {Failures} found @returns {Child} */
  const draw = (found) => {
    const { items, total, capped, unsettled } = found;
    const n = unsettled.capped ? count(unsettled.retrying, true) : unsettled.retrying;
    const waiting = link("notifications", { status: "PENDING", time: "past" });
    const notices = [
      h("div", { role: "status", class: "unboxed" }, progress(found)),
      unsettled.retrying > 0 && h("a", { class: "notice warn", href: waiting }, t("failures.retrying", { n })),
    ];
    if (!total) {
      const title = t(unsettled.retrying + unsettled.replaying ? "failures.noneYet" : "failures.none");
      return [notices, sheet(emptyState("check", title, t("failures.noneText")))];
    }
    const groups = items.map((group) => {
      const { app, code, channel, destination } = group;
      return failure(
        group,
        buttons(found, { app, code, channel, destination, until: group.lastTime }, group.count, "retry"),
      );
    });
    const summary = h("p", { class: "muted" }, t(capped ? "failures.capped" : "failures.total", { n: total }));
    return [notices, h("div", { class: "page-header" }, summary, buttons(found, {}, total, "retryAll")), groups];
  };
  /** @param {Failures | undefined} found @returns {number} */
  const everyMs = (found) => (found?.unsettled.replaying ? 1000 : 10_000);
  const view = live(signal, everyMs, () => call("GET", ["failures"], { signal }), draw);
  return [pageHeader(t("failures.title"), t("failures.about")), view.element];
}

/** @param {Failures} found @returns {number} How many have failed an attempt or all of them. */
function trouble({ total, unsettled }) {
  return total + unsettled.retrying;
}

/** @param {FailureSummary} group @param {Child} buttons @returns {HTMLElement} */
function failure(group, buttons) {
  const { app, code, channel, destination, lastTime, sampleId, to, message } = group;
  // A webhook's group shares one URL. In any other, the recipient is only the latest of many.
  const latest = [
    t("failures.latest", { when: fromNow(lastTime) }),
    [" · ", isolated(app)],
    channel !== "webhook" && to && [" · ", isolated(recipient(to))],
  ];
  const all = link("notifications", { status: "FAILED", app: appOf(group), channel, cause: code, destination });
  return h(
    "section",
    { class: "card failure", "data-key": `${code} ${channel} ${destination} ${app}` },
    h("b", { class: "tally" }, count(group.count)),
    h(
      "div",
      { class: "account" },
      h("h2", {}, h("code", { class: "bad" }, code), isolated(receiverOf(group))),
      h("p", {}, advice(code)),
      message && h("p", { class: "quote" }, isolated(message)),
      h(
        "div",
        { class: "links" },
        h("a", { href: link("notifications", {}, sampleId) }, latest),
        h("a", { href: all }, t("failures.list")),
      ),
    ),
    buttons,
  );
}
