// Reads a form's controls as the body of a request.

import { parseJson } from "../json.js";
import { FieldError } from "../problems.js";
import { t } from "../text/index.js";

/** @import { Json } from "../contract.js" */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/** @type {Record<string, (text: string) => unknown>} By a control's `data-type`. Any other's text is only trimmed. */
const READERS = {
  verbatim: (text) => text,
  json: parseJson,
  number: Number,
  list: (text) => text.split(/[\s,]+/).filter(Boolean),
  names: (text) =>
    text
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean),
  addresses: (text) => {
    const lines = text.split("\n").map((line) => line.trim());
    return lines.filter(Boolean).map((line) => (line.startsWith("{") ? parseJson(line) : line));
  },
};

/** @param {HTMLFormElement} form @returns {Control[]} */
export function controlsOf(form) {
  return /** @type {Control[]} */ ([...form.querySelectorAll(":is(input, select, textarea)[name]")]);
}

/** @param {HTMLFormElement} form @returns {Json} What is filled in. Checkboxes of one name make a list. */
export function readBody(form) {
  /** @type {Json} */
  const body = Object.create(null);
  for (const control of controlsOf(form)) {
    if (control.value.trim() === "" || control.matches("[type=checkbox]:not(:checked), [type=radio]:not(:checked)"))
      continue;
    /** @type {string[]} */
    const path = control.dataset.path ? JSON.parse(control.dataset.path) : [control.name];
    const last = path.pop() ?? "";
    let parent = body;
    for (const name of path) parent = parent[name] ??= Object.create(null);
    parent[last] = control.type === "checkbox" ? [...(parent[last] ?? []), control.value] : readValue(control);
  }
  return body;
}

/** @param {Control} control @returns {unknown} */
function readValue({ name, value, dataset }) {
  try {
    return READERS[dataset.type ?? ""]?.(value) ?? value.trim();
  } catch {
    throw new FieldError(name, t("form.notJson"));
  }
}

/** @param {Json} before @param {Json} after @returns {Json} A patch: the fields that differ, with null for those that are gone. */
export function difference(before, after) {
  const names = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  const changed = names.filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));
  return Object.fromEntries(changed.map((name) => [name, after[name] ?? null]));
}

/**
 * Applies to `stored` what has changed between `before` and `after`, down to the members of members.
 * @param {Json} stored
 * @param {Json} before
 * @param {Json} after
 * @returns {Json}
 */
export function merged(stored, before, after) {
  const result = { ...stored };
  for (const [name, value] of Object.entries(difference(before, after))) {
    const isObject = typeof (value ?? before[name]) === "object";
    const member = isObject ? merged(stored[name] ?? {}, before[name] ?? {}, value ?? {}) : value;
    if (member === null || (isObject && Object.values(member).every((part) => part === null))) delete result[name];
    else result[name] = member;
  }
  return result;
}

/** @param {Json} body @param {string[]} names @returns {Json} */
export function pick(body, ...names) {
  return Object.fromEntries(names.filter((name) => name in body).map((name) => [name, body[name]]));
}
