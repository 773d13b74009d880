// Makes or edits a template, beside a preview of the texts as they are typed.

import { lastList } from "../address.js";
import { call, noneIfMissing } from "../api.js";
import { h } from "../dom.js";
import { backLink, notFound, pageHeader } from "../parts/blocks.js";
import { actionButton } from "../parts/dialog.js";
import { merged, pick } from "../parts/entries.js";
import { field, folded, input, jsonInput, row, textarea } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { loaded } from "../parts/live.js";
import { refuseIfTaken } from "../parts/naming.js";
import { explain, fieldOf } from "../problems.js";
import { t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Json, Template, TemplatePreview } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */
/** @import { Forecast } from "../parts/forecast.js" */

const TEXTS = ["title", "content", "html", "locales"];

/** @param {Visit} visit @returns {Child} */
export function template({ id, query, signal }) {
  const app = query.get("app");
  if (!id) return [backLink("templates"), pageHeader(t("templates.new"), app), editor({}, app)];
  const load = () => call("GET", ["templates", id], { query: { app }, signal }).catch(noneIfMissing);
  const view = loaded(load, (found) => (found ? editor(found, app) : notFound(t("templates.missing"))));
  /** @returns {Question} */
  const removal = () => ({
    title: t("form.deleteQuestion", { name: id }),
    fields: null,
    isDangerous: true,
    submit: () =>
      call("DELETE", ["templates", id], { query: { app } }).then(() => ({
        text: t("form.deleted"),
        goTo: lastList("templates"),
      })),
  });
  return [
    backLink("templates"),
    pageHeader(
      id,
      app,
      actionButton("delete", t("form.delete"), removal, () => {}),
    ),
    view,
  ];
}

/** @param {Partial<Template>} stored @param {string | null} app @returns {HTMLElement} */
function editor(stored, app) {
  const fields = [
    !stored.name && field(t("field.name"), input("name", { required: true })),
    textFields([], stored),
    translations(stored.locales ?? {}),
    h("h2", {}, t("templates.tryWith")),
    row(
      field(t("field.contact"), input("contact")),
      field(t("field.locale"), input("locale", { placeholder: "de-AT" })),
    ),
    field(t("field.data"), jsonInput("data", null, '{"order": 42}')),
  ];
  return h(
    "div",
    { class: "card beside" },
    form({
      fields,
      confirm: t("form.save"),
      foresee: (body, signal) => foresee(body, app, signal),
      submit: async ({ body, initial, isRepeat }) => {
        const path = ["templates", stored.name ?? body.name];
        if (!stored.name && !isRepeat) await refuseIfTaken("templates", "name", body.name, app);
        // A template is only put whole, so the edits go onto what is stored now.
        const current = stored.name ? await call("GET", path, { query: { app } }) : {};
        await call("PUT", path, { query: { app }, json: pick(merged(current, initial, body), ...TEXTS) });
        return { text: t("templates.saved"), goTo: lastList("templates") };
      },
    }),
  );
}

/** @param {string[]} path @param {Json} texts @returns {Child} */
function textFields(path, { title, content, html }) {
  const isDefault = path.length === 0;
  const source = { class: "code", spellcheck: "false" };
  return [
    field(t("field.title"), input([...path, "title"], { value: title, dir: "auto", ...source })),
    field(
      t("field.content"),
      textarea([...path, "content"], content, { required: isDefault, ...source }),
      isDefault && t("templates.variables"),
    ),
    folded("HTML", field(t("templates.html"), textarea([...path, "html"], html, source)), Boolean(html)),
  ];
}

/** @param {Json} locales @returns {Child} A language whose texts are all emptied is gone. */
function translations(locales) {
  /** @param {string} tag @param {Json} texts @returns {HTMLElement} */
  const language = (tag, texts) =>
    h("fieldset", { class: "language stack" }, h("legend", {}, tag), textFields(["locales", tag], texts));
  const list = h(
    "div",
    { class: "unboxed" },
    Object.entries(locales).map(([tag, texts]) => language(tag, texts)),
  );
  const tag = h("input", { id: "new-language", placeholder: "de", autocomplete: "off" });
  const add = () => {
    const name = tag.value.trim();
    if (name && ![...list.querySelectorAll("legend")].some((legend) => legend.textContent === name)) {
      list.appendChild(language(name, {})).querySelector("input")?.focus();
    }
    tag.value = "";
  };
  tag.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    // Enter would otherwise save the template.
    event.preventDefault();
    add();
  };
  const button = h("button", { type: "button", id: "add-language", onclick: add }, t("templates.addLanguage"));
  return [list, h("div", { class: "inline" }, field(t("templates.anotherLanguage"), tag), button)];
}

/** @param {Json} body @param {string | null} app @param {AbortSignal} signal @returns {Promise<Forecast | null>} */
async function foresee(body, app, signal) {
  if (!body.content) return null;
  const json = { draft: pick(body, ...TEXTS), ...pick(body, "contact", "locale", "data") };
  try {
    /** @type {TemplatePreview} */
    const { title, content, html, locale } = await call("POST", ["templates", "draft", "preview"], {
      query: { app },
      json,
      signal,
    });
    const language = h("small", {}, locale ? t("templates.previewIn", { locale }) : t("templates.preview"));
    return {
      preview: [
        language,
        title && h("b", { dir: "auto" }, title),
        h("p", { class: "verbatim", dir: "auto" }, content),
        html && h("pre", {}, html),
      ],
    };
  } catch (error) {
    if (fieldOf(error)?.match(/^(draft|title|content|html|locales)/)) throw error;
    // What the example lacks is no reason not to save the template.
    return { preview: h("div", { class: "warn fault" }, explain(error)) };
  }
}
