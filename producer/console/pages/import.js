// Uploads a CSV file. The server reads it first as a dry run, so the preview is what would really be saved.

import { call, session } from "../api.js";
import { h, paint } from "../dom.js";
import { zone } from "../format.js";
import { addressee, card, headline, pageHeader, table, when } from "../parts/blocks.js";
import { toast } from "../parts/dialog.js";
import { channelSelect, field, form, input, refusal, valuesOf, zoneInput } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Visit } from "../main.js" */
/** @import { Notification } from "../contract.js" */

const EXAMPLE = "to,content,triggerTime\nhttps://example.com/hook,Your trial ends tomorrow,2030-03-01 09:00";
/** The legacy encodings in which spreadsheets save CSV, each with the languages that use it. */
const ENCODINGS = [
  ["gbk", "简体中文"],
  ["big5", "繁體中文"],
  ["shift_jis", "日本語"],
  ["euc-kr", "한국어"],
  ["windows-1252", "Deutsch, español, français"],
  ["windows-1250", "Čeština, magyar, polski"],
  ["windows-1251", "Русский, українська"],
  ["windows-1253", "Ελληνικά"],
  ["windows-1254", "Türkçe"],
  ["windows-1255", "עברית"],
  ["windows-1256", "العربية"],
  ["windows-874", "ไทย"],
];

/**
 * @typedef {object} Checked
 * @property {number} created
 * @property {number} [skipped]
 * @property {number} [replaced]
 * @property {Notification[]} preview
 * @property {string} [encoding]
 * @property {string[]} [ignoredColumns]
 */

/** @param {Visit} visit @returns {Child} */
export function importFile({ signal }) {
  const picker = h("input", { type: "file", accept: ".csv,.tsv,.txt,text/csv" });
  const chosen = h("b", {}, t("import.choose"));
  const result = h("div", { class: "stack", "aria-live": "polite" });
  const orders = /** @type {const} */ (["dmy", "mdy"]).map((value) => h("option", { value }, t(`import.${value}`)));
  const encodings = ENCODINGS.map(([value, languages]) => h("option", { value }, `${value} · ${languages}`));
  const conflicts = /** @type {const} */ (["fail", "skip", "replace"]).map((value) =>
    h("option", { value }, t(`import.${value}`)),
  );
  const options = h(
    "form",
    { class: "form", onchange: check, onsubmit: (event) => event.preventDefault() },
    h("label", { class: "drop" }, icon("upload"), chosen, picker),
    h("div", {}, h("p", { class: "muted" }, t("import.columns")), h("pre", {}, EXAMPLE)),
    h("h2", {}, t("import.defaults")),
    h(
      "div",
      { class: "fields" },
      field(t("field.group"), input("group")),
      field(t("field.channel"), channelSelect(t("new.automatic"))),
      zoneInput(zone).field,
      field(t("import.dates"), h("select", { name: "dateOrder" }, h("option", { value: "" }, t("import.ymd")), orders)),
      field(t("import.encodings"), h("select", { name: "encoding" }, h("option", { value: "" }, "UTF-8"), encodings)),
      field(t("import.conflict"), h("select", { name: "onConflict" }, conflicts)),
      field(t("import.ignore"), input("ignore", { placeholder: "name,notes" })),
      session.isAdmin && field(t("field.app"), input("app", { placeholder: "default" })),
    ),
  );
  let checking = new AbortController();

  async function check() {
    checking.abort();
    checking = new AbortController();
    const ended = AbortSignal.any([signal, checking.signal]);
    const [file, query] = [picker.files?.[0], valuesOf(options)];
    paint(chosen, file?.name ?? t("import.choose"));
    if (!file) return paint(result);
    result.replaceChildren(h("p", { class: "notice info" }, t("import.reading", { file: file.name })));
    const request = { query: { ...query, dryRun: true }, file, signal: ended };
    const shown = await call("POST", ["notifications", "import"], request).then(
      (answer) => preview(answer, file, query),
      (error) => h("div", { class: "notice bad" }, h("b", {}, t("import.refused")), " ", refusal(error)),
    );
    if (ended.aborted) return;
    result.replaceChildren(shown);
    result.scrollIntoView({ block: "nearest" });
  }
  return [pageHeader(t("import.title"), t("import.about")), h("div", { class: "card" }, options), result];
}

/**
 * @param {Checked} answer
 * @param {File} file
 * @param {Record<string, string>} query
 * @returns {HTMLElement}
 */
function preview({ created, skipped, replaced = 0, preview: rows, encoding, ignoredColumns }, file, query) {
  const n = created + replaced;
  const submit = async () => {
    const saved = await call("POST", ["notifications", "import"], { query, file });
    location.hash = query.group ? "#/campaigns" : "#/notifications?status=PENDING";
    const done = t("import.done", { n: saved.created + (saved.replaced ?? 0) });
    toast(saved.skipped ? `${done} ${t("import.skipped", { n: saved.skipped })}` : done);
  };
  const list = table(
    "sample",
    [t("field.message"), t("field.to"), t("field.triggerTime")],
    rows.map((row, index) => [
      String(index),
      h("div", { class: "clip" }, h("bdi", {}, headline(row))),
      addressee(row),
      when(row.triggerTime),
    ]),
  );
  const button = h("button", { id: "import", class: "primary", disabled: n === 0 }, t("import.submit", { n }));
  const note = h("span", { class: "muted" }, t("import.first", { shown: rows.length, n: Math.max(n, rows.length) }));
  const remarks = [
    encoding && h("p", { class: "notice info" }, t("import.encoding", { encoding })),
    skipped && h("p", { class: "notice info" }, t("import.skipped", { n: skipped })),
    replaced > 0 && h("p", { class: "notice warn" }, t("import.replaced", { n: replaced })),
    ignoredColumns && h("p", { class: "notice warn" }, t("import.ignored", { columns: ignoredColumns.join(", ") })),
  ];
  return card(t("import.preview"), [list, form(submit, remarks, button)], note);
}
