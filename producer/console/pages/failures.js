// Failures by app, cause and destination, each with its advice and its replay.

import { call, queryString } from "../api.js";
import { h } from "../dom.js";
import { count, fromNow, recipient } from "../format.js";
import { emptyState, pageHeader } from "../parts/blocks.js";
import { advice } from "../parts/causes.js";
import { ask } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { live } from "../parts/live.js";
import { countRetrying, retryingNotice } from "../parts/retrying.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Visit } from "../main.js" */
/** @import { FailureGroup, Failures } from "../contract.js" */

/** @param {Visit} visit @returns {Child} */
export function failures({ signal }) {
  /** @param {object} json The filter. @param {number} total @param {boolean} capped */
  const replay = (json, total, capped) =>
    ask({
      title: t("failures.question", { n: capped ? count(total, true) : total }),
      body: h("p", {}, t("failures.questionText")),
      confirm: t("one.retry"),
      change: async () => {
        const { affected, uncertain } = await call("POST", ["failures", "retry"], { json });
        const retried = t("failures.retried", { n: affected });
        return uncertain ? `${retried} ${t("campaigns.uncertain", { n: uncertain })}` : retried;
      },
      after: view.refresh,
    });

  /** @param {Failures} found @returns {Child} */
  const draw = ({ items, total, capped }) => {
    if (!total) return h("div", { class: "card" }, emptyState("check", t("failures.none"), t("failures.noneText")));
    const groups = items.map((group) => {
      const { app, code, channel, destination } = group;
      return failure(group, () => replay({ app, code, channel, destination }, group.count, capped));
    });
    const all = h("button", { id: "retry-all", onclick: () => replay({}, total, capped) }, t("failures.retryAll"));
    const summary = h("p", { class: "muted" }, t(capped ? "failures.capped" : "failures.total", { n: total }));
    return [h("div", { class: "page-header" }, summary, all), groups];
  };
  const load = () => Promise.all([countRetrying(signal), call("GET", ["failures"], { signal })]);
  const view = live(signal, 10_000, load, ([retrying, found]) => [retryingNotice(retrying), draw(found)]);
  return [pageHeader(t("failures.title"), t("failures.about")), view.element];
}

/** @param {FailureGroup} group @param {() => void} replay @returns {HTMLElement} */
function failure({ app, code, channel, destination, count: total, lastTime, sampleId, to, message }, replay) {
  // A webhook's group shares one URL. In any other, the recipient is only the latest of many.
  const isWebhook = channel === "webhook";
  const latest = [
    t("failures.latest", { when: fromNow(lastTime) }),
    [" · ", h("bdi", {}, app)],
    !isWebhook && to && [" · ", h("bdi", {}, recipient(to))],
  ];
  return h(
    "section",
    { class: "card failure", "data-key": `${code} ${channel} ${destination} ${app}` },
    h("b", { class: "tally" }, count(total)),
    h(
      "div",
      {},
      h("h2", {}, h("code", { class: "bad" }, code), h("bdi", {}, isWebhook ? recipient(to) : channel)),
      h("p", {}, advice(code)),
      message && h("p", { class: "quote" }, h("bdi", {}, message)),
      h(
        "div",
        { class: "links" },
        h("a", { href: `#/notifications/${sampleId}` }, latest),
        h(
          "a",
          { href: `#/notifications${queryString({ status: "FAILED", channel, cause: code })}` },
          t("failures.list"),
        ),
      ),
    ),
    h("button", { onclick: replay }, icon("retry"), t("one.retry")),
  );
}
