// Fields, and forms that show the API's refusal at the field that it names.

import { ApiError, call, explain } from "../api.js";
import { h, paint } from "../dom.js";
import { t } from "../text/index.js";

/** @import { Child, Props } from "../dom.js" */
/** @import { Channel } from "../contract.js" */

/** The API lists no more bad lines than this. */
const MOST_LISTED = 100;

/** @param {string} label @param {HTMLElement} control @param {string} [hint] @returns {HTMLElement} */
export function field(label, control, hint) {
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));
}

/** @param {string} name @param {Props} [props] @returns {HTMLInputElement} */
export function input(name, props) {
  return h("input", { name, autocomplete: "off", spellcheck: "false", ...props });
}

/** @param {string} none The words for no channel. @param {string | null} [chosen] @returns {HTMLSelectElement} */
export function channelSelect(none, chosen) {
  /** @param {string} name @returns {HTMLOptionElement} */
  const option = (name) => h("option", { value: name, selected: name === chosen }, name);
  const select = h("select", { name: "channel" }, h("option", { value: "" }, none), chosen && option(chosen));
  /** @param {{items: Channel[]}} channels */
  const add = ({ items }) =>
    select.append(...items.filter(({ name }) => name !== chosen).map(({ name }) => option(name)));
  // Without the list the form still works, with the default channel.
  call("GET", ["channels"]).then(add, () => {});
  return select;
}

/** @param {HTMLFormElement} form @returns {Record<string, string>} The text fields that are filled in. */
export function valuesOf(form) {
  const texts = [...new FormData(form)].filter(([, value]) => typeof value === "string" && value.trim() !== "");
  return Object.fromEntries(texts.map(([name, value]) => [name, name === "content" ? `${value}` : `${value}`.trim()]));
}

/** @param {unknown} error @returns {Child} The bad lines of a file, if it lists them. Its own words repeat the first. */
export function refusal(error) {
  const errors = (error instanceof ApiError && error.problem.errors) || [];
  const lines = errors.map(({ line, detail }) =>
    h("li", {}, line && h("b", {}, t("import.line", { n: line }), " "), detail),
  );
  if (!lines.length) return explain(error);
  return [lines.length >= MOST_LISTED && t("import.firstErrors", { n: lines.length }), h("ul", {}, lines)];
}

/**
 * @param {(values: Record<string, string>) => Promise<unknown>} submit
 * @param {Child} fields
 * @param {Child} buttons
 * @returns {HTMLFormElement}
 */
export function form(submit, fields, buttons) {
  const complaint = h("div", { class: "notice bad", role: "alert" });
  const element = h("form", { class: "form", onsubmit }, fields, complaint, h("div", { class: "actions" }, buttons));

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    paint(complaint);
    for (const control of element.elements) control.ariaInvalid = null;
    try {
      await submit(valuesOf(element));
    } catch (error) {
      paint(complaint, refusal(error));
      const control = error instanceof ApiError && element.elements.namedItem(error.problem.field ?? "");
      if (control instanceof HTMLElement) {
        control.ariaInvalid = "true";
        control.closest("details")?.setAttribute("open", "");
        control.focus();
      }
    }
    element.ariaBusy = null;
  }
  return element;
}

/** @param {string} value @returns {{input: HTMLInputElement, field: HTMLElement}} */
export function zoneInput(value) {
  const control = input("timeZone", { value, list: "zones" });
  const zones = Intl.supportedValuesOf("timeZone").map((name) => h("option", { value: name }));
  return {
    input: control,
    field: h("div", {}, field(t("field.timeZone"), control), h("datalist", { id: "zones" }, zones)),
  };
}
