// Tells how a change went. Every change in the console ends here.

import { h } from "../dom.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Retried } from "../contract.js" */

/**
 * @typedef {object} Outcome
 * @property {Child} text
 * @property {"good" | "warn" | "bad"} [tone]
 * @property {string} [goTo] The address that shows the result.
 */

const GOOD_NEWS_MS = 6000;

/** Anything but good news stays until it is closed, or the next outcome comes. @param {Outcome} outcome */
export function report({ text, tone = "good", goTo }) {
  if (goTo) location.hash = goTo;
  const close = h("button", { class: "quiet", onclick: () => toast.remove() }, t("dialog.close"));
  /** @type {HTMLElement} */
  const toast = h("div", { class: `toast ${tone}` }, h("div", {}, text), tone !== "good" && close);
  document.getElementById("toasts")?.replaceChildren(toast);
  if (tone === "good") setTimeout(() => toast.remove(), GOOD_NEWS_MS);
}

/** @param {string} text @param {(string | false | 0 | undefined)[]} doubts @returns {Outcome} A warning if there are doubts. */
export function withDoubts(text, ...doubts) {
  const given = doubts.filter(Boolean);
  return { text: [text, ...given].join(" "), tone: given.length ? "warn" : "good" };
}

/** @param {Retried} answer @param {number} asked How many were FAILED. @returns {Outcome} */
export function retried({ affected, uncertain = 0 }, asked) {
  const left = asked - affected - uncertain;
  return withDoubts(
    t("failures.retried", { n: affected }),
    uncertain && t("failures.uncertain", { n: uncertain }),
    left > 0 && t("failures.left", { n: left }),
  );
}
