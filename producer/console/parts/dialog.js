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

/**
 * A button whose change is safe to repeat may make it at once. Any other gives a question, whose form is shown in a dialog.
 * @param {string} name
 * @param {string} words
 * @param {() => Question | Promise<Question | Outcome>} action
 * @param {() => unknown} after
 * @returns {HTMLElement}
 */
export function actionButton(name, words, action, after) {
  /** @param {MouseEvent} event */
  const onclick = async (event) => {
    // The second click of a double click may land on the button that has taken the first one's place.
    if (event.detail > 1) return;
    try {
      const result = await action();
      if ("submit" in result) return ask({ confirm: words, ...result }, after);
      report(result);
    } catch (error) {
      report({ text: explain(error), tone: "bad" });
    }
    after();
  };
  return h("button", { type: "button", "data-key": name, onclick }, words);
}

/** A refusal is shown in the dialog, which stays open. @param {Question & {confirm: string}} question @param {() => unknown} after */
function ask({ title, isWide, fields, submit, ...options }, after) {
  const dialog = openDialog(isWide);
  const otherButtons = h("button", { type: "button", onclick: () => dialog.close() }, t("dialog.dismiss"));
  /** @type {FormOptions["submit"]} */
  const submitAndRefresh = (entry) => submit(entry).finally(after);
  dialog.append(form({ ...options, fields: [heading(title), fields], otherButtons, submit: submitAndRefresh }));
  dialog.showModal();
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
