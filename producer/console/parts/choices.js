// Controls whose options are what the server has: apps, channels and templates.

import { call, session } from "../api.js";
import { h } from "../dom.js";
import { t } from "../text/index.js";
import { field, select } from "./fields.js";

/** @import { Child } from "../dom.js" */
/** @typedef {HTMLSelectElement | string | null} AppChoice An app's name, or the control that chooses it. */

/**
 * Until the names have come, and if they never do, it offers none and what is chosen.
 * @param {string} name
 * @param {string | null} none The words for no choice, if that is allowed.
 * @param {string | null | undefined} chosen
 * @param {(app: string | null) => Promise<string[]>} load
 * @param {AppChoice} app
 * @returns {HTMLSelectElement}
 */
function loadedSelect(name, none, chosen, load, app) {
  const blank = none === null ? [] : [["", none]];
  const control = select(name, chosen ? [...blank, [chosen]] : blank, chosen);
  /** @param {string[]} names */
  const offer = (names) => {
    const { value } = control;
    const all = [...new Set([...names, value].filter(Boolean))].sort().map((option) => [option]);
    control.replaceChildren(...select(name, [...blank, ...all]).options);
    control.value = value;
  };
  const refill = () => load(app instanceof HTMLSelectElement ? app.value : app).then(offer, () => {});
  if (app instanceof HTMLSelectElement) app.addEventListener("change", refill);
  refill();
  return control;
}

/** @param {"channels" | "templates"} route @returns {(app: string | null) => Promise<string[]>} */
function namesAt(route) {
  return async (app) => {
    /** @type {{items: {name: string}[]}} */
    const { items } = await call("GET", [route], { query: { app, limit: route === "templates" ? 1000 : null } });
    return items.map(({ name }) => name);
  };
}

/** @param {string} none @param {string | null | undefined} chosen @param {AppChoice} app @returns {HTMLSelectElement} */
export function channelSelect(none, chosen, app) {
  return loadedSelect("channel", none, chosen, namesAt("channels"), app);
}

/** @param {string | null | undefined} chosen @param {AppChoice} app @returns {HTMLSelectElement} */
export function templateSelect(chosen, app) {
  return loadedSelect("template", t("field.none"), chosen, namesAt("templates"), app);
}

/** @returns {Promise<string[]>} */
export async function appNames() {
  return (await call("GET", ["apps"])).items;
}

/**
 * Only the admin has a choice of apps.
 * @param {string | null} chosen
 * @param {string} [any] The words for all apps, where that is a choice.
 * @returns {{control: HTMLSelectElement | null, field: Child}}
 */
export function appChoice(chosen, any) {
  if (!session.isAdmin) return { control: null, field: null };
  const control = loadedSelect("app", any ?? null, chosen ?? (any ? null : "default"), appNames, null);
  return { control, field: field(t("field.app"), control) };
}

/** @param {string} id @param {Promise<string[]>} names @returns {HTMLElement} Suggestions, for a field that also takes other text. */
export function suggestions(id, names) {
  const list = h("datalist", { id });
  /** @param {string[]} values */
  const offer = (values) => list.append(...values.map((value) => h("option", { value })));
  names.then(offer, () => {});
  return list;
}
