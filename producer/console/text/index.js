// The console's words, in the reader's language.

import { en } from "./en.js";
import { zh } from "./zh.js";

/** @typedef {keyof typeof en} Phrase */

const STORED = "punctual.language";
const isChinese = (localStorage.getItem(STORED) ?? navigator.language).startsWith("zh");

export const language = isChinese ? "zh-Hans" : "en";
/** For dates and numbers: the browser's own variant, if it is one of this language. */
export const locale = navigator.languages.find((tag) => tag.startsWith(language.slice(0, 2))) ?? language;

const numbers = new Intl.NumberFormat(locale);

/**
 * Fills each `{name}` of a phrase. In `one|many`, the first form is for `n` = 1.
 * @param {Phrase} phrase
 * @param {Record<string, string | number>} [values]
 * @returns {string}
 */
export function t(phrase, values = {}) {
  const [one = "", many = one] = (isChinese ? zh : en)[phrase].split("|");
  return (values.n === 1 ? one : many).replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name] ?? "";
    return typeof value === "number" ? numbers.format(value) : value;
  });
}

/** @param {string} name @returns {name is Phrase} */
export function isPhrase(name) {
  return Object.hasOwn(en, name);
}

/** @param {string} name @param {string} fallback @returns {string} For a state that the API may give as any text. */
export function phraseOr(name, fallback) {
  return isPhrase(name) ? t(name) : fallback;
}

export function switchLanguage() {
  localStorage.setItem(STORED, isChinese ? "en" : "zh");
  location.reload();
}
