// The one form, for making and for changing anything. It foresees, submits once, and shows a refusal at its field.

import { codeOf, hidesOutcome } from "../api.js";
import { h, paint } from "../dom.js";
import { explain, fieldOf } from "../problems.js";
import { t } from "../text/index.js";
import { controlsOf, difference, readBody } from "./entries.js";
import { forecaster } from "./forecast.js";
import { report } from "./outcome.js";

/** @import { Child } from "../dom.js" */
/** @import { Json } from "../contract.js" */
/** @import { Control } from "./entries.js" */
/** @import { Forecast } from "./forecast.js" */
/** @import { Outcome } from "./outcome.js" */

/**
 * @typedef {object} Entry
 * @property {Json} body Every field that is filled in.
 * @property {Json} initial The same, as the form began.
 * @property {Json} changes The fields that differ from how the form began. What was left alone is never sent back.
 * @property {string} idempotencyKey The same for each try, until one is known to have succeeded.
 * @property {boolean} isRepeat Whether the same was submitted before, and may have been carried out.
 */

/**
 * @typedef {object} FormOptions
 * @property {Child} fields
 * @property {string} confirm The words on its button.
 * @property {(entry: Entry) => Promise<Outcome | undefined>} submit
 * @property {(body: Json, signal: AbortSignal, changes: Json) => Promise<Forecast | null>} [foresee]
 * @property {(body: Json) => Json} [shape] Turns what the controls say into the API's fields.
 * @property {boolean} [isEdit] Whether there is nothing to do if nothing was changed.
 * @property {boolean} [isDangerous]
 * @property {Child} [otherButtons]
 */

/** The console's idempotency keys become the keys of the notifications that it makes. */
export const KEY_PREFIX = "console-";

/** @param {FormOptions} options @returns {HTMLFormElement} */
export function form({ fields, confirm, submit, foresee, shape = (body) => body, isEdit, isDangerous, otherButtons }) {
  const complaint = h("div", { class: "notice bad", role: "alert" });
  const button = h("button", { type: "submit", class: isDangerous ? "danger" : "primary" }, confirm);
  const actions = h("div", { class: "actions" }, otherButtons, button);
  const element = h("form", { class: "form", onsubmit }, fields, complaint, actions);
  const read = () => shape(readBody(element));
  const initial = read();
  const forecast =
    foresee &&
    forecaster(
      element,
      read,
      (body, signal) => foresee(body, signal, difference(initial, body)),
      (error) => describe(element, error),
    );
  if (forecast) complaint.before(forecast.element);
  let idempotencyKey = newKey();
  /** The body of the last try, if its outcome is unknown. */
  let unanswered = "";

  /** @returns {Promise<Outcome | undefined>} */
  async function carryOut() {
    const body = read();
    const changes = difference(initial, body);
    if (isEdit && !Object.keys(changes).length) return { text: t("form.unchanged") };
    const isRepeat = unanswered === JSON.stringify(body);
    // A forecast would now count the change twice, and its warning has been accepted already.
    if (!isRepeat) await forecast?.settle();
    const outcome = await submit({ body, initial, changes, idempotencyKey, isRepeat }).catch((error) => {
      if (hidesOutcome(error)) unanswered = JSON.stringify(body);
      if (codeOf(error) !== "key_in_use" || body.key || fieldOf(error) || hasLines(error)) throw error;
      // The key is taken by a try whose answer was lost, and the form has been changed since.
      idempotencyKey = newKey();
      throw new Error(t("form.savedBefore"));
    });
    idempotencyKey = newKey();
    unanswered = "";
    return outcome;
  }

  /** @param {unknown} error */
  function complain(error) {
    const control = controlAtFault(element, error);
    paint(complaint, describe(element, error));
    if (control) {
      control.closest(".field")?.append(complaint);
      control.closest("details")?.setAttribute("open", "");
      control.ariaInvalid = "true";
      control.focus();
    }
    complaint.scrollIntoView({ block: "nearest" });
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    paint(complaint);
    actions.before(complaint);
    for (const control of controlsOf(element)) control.ariaInvalid = null;
    try {
      const outcome = await carryOut();
      if (outcome) {
        // A screen reader hears nothing from behind an open dialog.
        element.closest("dialog")?.close();
        report(outcome);
      }
    } catch (error) {
      // Its dialog may have been closed while the request was under way.
      if (element.isConnected) complain(error);
      else report({ text: explain(error), tone: "bad" });
    }
    element.ariaBusy = null;
  }
  return element;
}

/** @param {any} error @returns {boolean} Whether it lists the lines of a file. */
function hasLines(error) {
  return Boolean(error.problem.errors?.length);
}

/**
 * A control answers for its own name, for a field that it is a part of or that is a part of it, and for the one in `data-for`.
 * @param {HTMLFormElement} form
 * @param {unknown} error
 * @returns {Control | undefined}
 */
function controlAtFault(form, error) {
  const field = (fieldOf(error) ?? (codeOf(error) === "key_in_use" ? "key" : "")).replace(/^draft\./, "");
  const [whole] = field.split(".");
  const controls = controlsOf(form).filter(({ type }) => type !== "radio");
  /** @param {string} part @param {string} of @returns {boolean} */
  const isPart = (part, of) => part.startsWith(`${of}.`) || part.startsWith(`${of}[`);
  return (
    controls.find(({ name }) => name === field) ??
    controls.find(({ name }) => isPart(field, name) || isPart(name, field)) ??
    controls.find(({ name, dataset }) => name.startsWith(`${whole}.`) || dataset.for === whole)
  );
}

/** @param {HTMLFormElement} form @param {unknown} error @returns {Child} */
function describe(form, error) {
  return explain(error, controlAtFault(form, error)?.closest(".field")?.firstElementChild?.textContent ?? undefined);
}

/** @returns {string} Not by `crypto.randomUUID`, which a page served over plain HTTP does not have. */
function newKey() {
  const digits = [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => byte.toString(16).padStart(2, "0"));
  return KEY_PREFIX + digits.join("");
}
