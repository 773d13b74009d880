// Puts a refusal into the reader's language, by its `code`.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { isPhrase, t } from "./text/index.js";

/** @import { Child } from "./dom.js" */

/** The API lists no more bad lines than this. */
const MOST_LISTED = 100;
/** With these codes only the server's own words, which are English, say just what is wrong. */
const NEED_DETAIL = [
  "invalid_field",
  "invalid_channel",
  "malformed_csv",
  "malformed_body",
  "template_error",
  "too_large",
];

/** A fault that the console itself has found in a field. Its message is translated already. */
export class FieldError extends Error {
  /** @param {string} field @param {string} message */
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

/** @param {unknown} error @returns {string | undefined} The name of the field at fault. */
export function fieldOf(error) {
  if (error instanceof FieldError) return error.field;
  if (!(error instanceof ApiError) || !error.problem.field) return undefined;
  const { field, detail = "" } = error.problem;
  // The detail goes on to name the member of an object that is at fault, as in `window: to: …`.
  const [, member] = detail.slice(field.length).match(/^: (\w+): /) ?? [];
  return member ? `${field}.${member}` : field;
}

/** @param {unknown} error @param {string} [label] What the page calls the field at fault. @returns {Child} */
export function explain(error, label) {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error);
  const { code, detail = "", field, errors = [] } = error.problem;
  // A proxy's error has no code, and says nothing of what punctual did.
  if (!code && error.isWrite) return t("error.unanswered");
  if (!code) return error.status ? t("error.status", { status: String(error.status) }) : t("error.unreachable");
  if (code === "database_unavailable" && !error.isWrite) return t("error.noDatabase");
  if (errors.length) return [t("import.refused"), " ", badLines(errors)];

  const phrase = `problem.${code}`;
  if (!isPhrase(phrase)) return [t("problem.other"), " ", inEnglish(detail)];
  const reason = field && detail.startsWith(`${field}: `) ? detail.slice(field.length + 2) : detail;
  return [t(phrase, { field: label ?? field ?? "" }), NEED_DETAIL.includes(code) && [" ", inEnglish(reason)]];
}

/** @param {{line?: number | null, detail: string}[]} errors @returns {Child} */
function badLines(errors) {
  const lines = errors.map(({ line, detail }) =>
    h("li", {}, line && h("b", {}, t("import.line", { n: line }), " "), inEnglish(detail)),
  );
  return [lines.length >= MOST_LISTED && t("import.firstErrors", { n: lines.length }), h("ul", {}, lines)];
}

/** @param {string} text @returns {HTMLElement} */
function inEnglish(text) {
  return h("span", { lang: "en" }, text);
}
