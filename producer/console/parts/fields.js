// The controls of forms, with their labels.

import { h } from "../dom.js";
import { showJson } from "../json.js";
import { t } from "../text/index.js";

/** @import { Child, Props } from "../dom.js" */
/** @import { Window } from "../contract.js" */

export const DAYS = /** @type {const} */ (["mon", "tue", "wed", "thu", "fri", "sat", "sun"]);

/** @param {string} label @param {Child} control @param {string | false} [hint] @returns {HTMLElement} */
export function field(label, control, hint) {
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));
}

/** @param {Child[]} fields @returns {HTMLElement} Side by side, as far as there is room. */
export function row(...fields) {
  return h("div", { class: "fields" }, fields);
}

/** @param {string} summary @param {Child} fields @param {boolean} [open] @returns {HTMLElement} */
export function folded(summary, fields, open) {
  return h("details", { open }, h("summary", {}, summary), h("div", { class: "stack" }, fields));
}

/** @param {string | string[]} name A list is the path to a member of a field. @returns {Props} */
function named(name) {
  return typeof name === "string" ? { name } : { name: name.join("."), "data-path": JSON.stringify(name) };
}

/** @param {string | string[]} name @param {Props} [props] @returns {HTMLInputElement} */
export function input(name, props) {
  return h("input", { ...named(name), autocomplete: "off", spellcheck: "false", ...props });
}

/** @param {string | string[]} name @param {string | null} [text] @param {Props} [props] @returns {HTMLTextAreaElement} */
export function textarea(name, text, props) {
  return h("textarea", { ...named(name), rows: 4, dir: "auto", "data-type": "verbatim", ...props }, text);
}

/** @param {string} name @param {unknown} value @param {string} placeholder @returns {HTMLTextAreaElement} */
export function jsonInput(name, value, placeholder) {
  return textarea(name, showJson(value), {
    class: "code",
    rows: 3,
    spellcheck: "false",
    "data-type": "json",
    placeholder,
  });
}

/** @param {string} name @param {string} words @returns {HTMLElement} */
export function checkbox(name, words) {
  return h("label", { class: "check" }, input(name, { type: "checkbox" }), words);
}

/** @param {string} name @param {string[][]} options Values with their words. @param {string | null} [chosen] @returns {HTMLSelectElement} */
export function select(name, options, chosen) {
  const items = options.map(([value, words]) => h("option", { value, selected: value === chosen }, words ?? value));
  return h("select", { name }, items);
}

/** @param {string | null | undefined} value @param {string} [hint] @returns {HTMLElement} */
export function zoneField(value, hint) {
  const zones = Intl.supportedValuesOf("timeZone").map((name) => h("option", { value: name }));
  const control = input("timeZone", { value, list: "zones" });
  return h("div", {}, field(t("field.timeZone"), control, hint), h("datalist", { id: "zones" }, zones));
}

/** @param {string} label @param {string | string[]} name @param {readonly string[]} chosen @returns {HTMLElement} */
export function daysField(label, name, chosen) {
  const boxes = DAYS.map((day) =>
    h("label", {}, input(name, { type: "checkbox", value: day, checked: chosen.includes(day) }), t(`day.${day}`)),
  );
  return h("fieldset", { class: "field" }, h("legend", {}, label), h("div", { class: "segments" }, boxes));
}

/** @param {Window | null} [window] @returns {Child} */
export function windowFields(window) {
  return [
    row(
      field(t("field.windowFrom"), input(["window", "from"], { value: window?.from, placeholder: "08:00" })),
      field(t("field.windowTo"), input(["window", "to"], { value: window?.to, placeholder: "21:00" })),
    ),
    daysField(t("field.windowDays"), ["window", "days"], window?.days ?? []),
  ];
}

/**
 * A choice between sets of fields. Only the chosen one is in the form.
 * @param {string} name
 * @param {string} label
 * @param {[value: string, words: string, fields: Child][]} ways
 * @param {string | null} first
 * @returns {Child}
 */
export function alternatives(name, label, ways, first) {
  const chosen = h("div");
  const start = ways.find(([value]) => value === first) ?? ways[0];
  const radios = ways.map((way) => {
    const [value, words, fields] = way;
    const panel = h("div", { class: "stack" }, fields);
    const choose = () => chosen.replaceChildren(panel);
    if (way === start) choose();
    return h("label", {}, input(name, { type: "radio", value, checked: way === start, oninput: choose }), words);
  });
  return [h("div", { class: "segments", role: "radiogroup", "aria-label": label }, radios), chosen];
}
