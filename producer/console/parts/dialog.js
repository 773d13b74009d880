// Buttons that make a change: at once, or through a form in a dialog.

import { h } from "../dom.js";
import { explain } from "../problems.js";
import { t } from "../text/index.js";
import { form } from "./form.js";
import { report } from "./outcome.js";

/** @import { Child } from "../dom.js" */
/** @import { FormOptions } from "./form.js" */
/** @import { Outcome } from "./outcome.js" */
/** @typedef {Omit<FormOptions, "confirm"> & {title: string, confirm?: string, isWide?: boolean}} Question */

/** @param {string} name @param {string} words @param {() => unknown} work @returns {HTMLElement} */
function button(name, words, work) {
  /** The second click of a double click may land on the button that has taken the first one's place. @param {MouseEvent} event */
  const onclick = (event) => event.detail < 2 && work();
  return h("button", { type: "button", "data-key": name, onclick }, words);
}

/** @param {unknown} error */
function reportFailure(error) {
  report({ text: explain(error), tone: "bad" });
}

/**
 * For a change that is safe to repeat, and needs no question.
 * @param {string} name
 * @param {string} words
 * @param {() => Promise<Outcome>} change
 * @param {() => unknown} after
 * @returns {HTMLElement}
 */
export function actionButton(name, words, change, after) {
  return button(name, words, () => change().then(report, reportFailure).then(after));
}

/**
 * A refusal is shown in the dialog, which stays open.
 * @param {string} name
 * @param {string} words
 * @param {() => Question | Promise<Question>} question
 * @param {() => unknown} after
 * @returns {HTMLElement}
 */
export function questionButton(name, words, question, after) {
  /** @param {Question} asked */
  const open = ({ title, isWide, fields, confirm = words, submit, ...options }) => {
    const dialog = openDialog(isWide);
    const otherButtons = h("button", { type: "button", onclick: () => dialog.close() }, t("dialog.dismiss"));
    /** @type {FormOptions["submit"]} */
    const submitAndRefresh = (entry) => submit(entry).finally(after);
    dialog.append(
      form({ ...options, fields: [heading(title), fields], confirm, otherButtons, submit: submitAndRefresh }),
    );
    dialog.showModal();
  };
  return button(name, words, () => Promise.resolve().then(question).then(open, reportFailure));
}

/** For what must be read before it is gone. @param {string} title @param {Child} body */
export function tell(title, body) {
  const dialog = openDialog(false);
  const close = h("button", { class: "primary", onclick: () => dialog.close() }, t("dialog.close"));
  dialog.append(h("div", { class: "form" }, heading(title), body, h("div", { class: "actions" }, close)));
  dialog.showModal();
}

/** @param {string} title @returns {HTMLElement} */
function heading(title) {
  return h("h2", { id: "question" }, title);
}

/** @param {boolean | undefined} isWide @returns {HTMLDialogElement} It takes the place of any other. */
function openDialog(isWide) {
  for (const other of document.querySelectorAll("dialog")) other.remove();
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", {
    class: isWide && "wide",
    "aria-labelledby": "question",
    onclose: () => dialog.remove(),
  });
  return document.body.appendChild(dialog);
}
