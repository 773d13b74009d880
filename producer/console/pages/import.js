// Uploads a CSV file. The server reads it first as a dry run, so the preview is what would really be saved.

import { link } from "../address.js";
import { call } from "../api.js";
import { h, paint } from "../dom.js";
import { zone, zonedTime } from "../format.js";
import { addressee, headline, isolated, lines, pageHeader, sheet, table } from "../parts/blocks.js";
import { appChoice, channelSelect } from "../parts/choices.js";
import { field, input, row, select, zoneField } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { icon } from "../parts/icons.js";
import { withDoubts } from "../parts/outcome.js";
import { FieldError } from "../problems.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Imported, Json } from "../contract.js" */
/** @import { Forecast } from "../parts/forecast.js" */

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

/** @returns {Child} */
export function importFile() {
  /** @type {File | undefined} */
  let file;
  const chosen = h("b", {}, t("import.choose"));
  /** Counts the choices of a file, so that the form can tell a repeat from another file. */
  let versions = 0;
  const take = () => {
    versions += 1;
    file = picker.files?.[0] ?? file;
    paint(chosen, file?.name);
    // A browser reports no change when the file that it holds is chosen again, as it is after a correction.
    picker.value = "";
  };
  /** @type {HTMLInputElement} */
  const picker = h("input", { type: "file", accept: ".csv,.tsv,.txt,text/csv", oninput: take });

  /** @param {Json} query @param {{idempotencyKey?: string, signal?: AbortSignal}} options @returns {Promise<Imported>} */
  async function upload({ version: _, ...query }, options) {
    if (!file) throw new FieldError("", t("import.chooseFirst"));
    // A browser refuses to read a file that has been saved again since it was chosen.
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => Promise.reject(new FieldError("", t("import.changed"))));
    return call("POST", ["notifications", "import"], { query, file, ...options });
  }

  const element = form({
    fields: [
      h("label", { class: "drop" }, icon("upload"), chosen, picker),
      h("div", {}, h("p", { class: "muted" }, t("import.columns")), h("pre", {}, EXAMPLE)),
      h("h2", {}, t("import.defaults")),
      optionFields(),
    ],
    confirm: t("import.submit"),
    // As a default for every row, the zone would also override that of each row's contact.
    shape: ({ timeZone, ...options }) => ({ ...options, defaultTimeZone: timeZone, version: versions }),
    foresee: async (body, signal) =>
      file ? forecast(await upload({ ...body, dryRun: true }, { signal }), body) : null,
    submit: async ({ body, idempotencyKey, isRepeat }) => {
      const { created, replaced = 0, skipped } = await upload(body, { idempotencyKey });
      const { app, group } = body;
      const goTo = group
        ? link("campaigns", { app, search: group })
        : link("notifications", { app, status: "PENDING" });
      if (isRepeat && !created && !replaced) return { text: t("import.doneBefore"), goTo };
      return {
        ...withDoubts(t("import.done", { n: created + replaced }), skipped && t("import.skipped", { n: skipped })),
        goTo,
      };
    },
  });
  return [pageHeader(t("import.title"), t("import.about")), sheet(element)];
}

/** @returns {HTMLElement} */
function optionFields() {
  const app = appChoice(null);
  const orders = /** @type {const} */ (["dmy", "mdy"]).map((value) => [value, t(`import.${value}`)]);
  const encodings = ENCODINGS.map(([value = "", languages]) => [value, `${value} · ${languages}`]);
  const conflicts = /** @type {const} */ (["fail", "skip", "replace"]).map((value) => [value, t(`import.${value}`)]);
  const zoneChoice = zoneField(zone);
  zoneChoice.querySelector("input")?.setAttribute("data-for", "defaultTimeZone");
  return row(
    app.field,
    field(t("field.group"), input("group")),
    field(t("field.channel"), channelSelect(t("new.automatic"), null, app.control)),
    zoneChoice,
    field(t("import.dates"), select("dateOrder", [["", t("import.ymd")], ...orders])),
    field(t("import.encodings"), select("encoding", [["", "UTF-8"], ...encodings])),
    field(t("import.conflict"), select("onConflict", conflicts)),
    field(t("import.ignore"), input("ignore", { placeholder: "name,notes" })),
  );
}

/** @param {Imported} answer @param {Json} options @returns {Forecast} */
function forecast(answer, { defaultTimeZone }) {
  const { created, replaced = 0, skipped, keysInUse, encoding, ignoredColumns, past } = answer;
  const { firstTriggerTime: first, lastTriggerTime: last } = answer;
  const rows = answer.preview ?? [];
  const list = table(
    "sample",
    [t("field.message"), t("field.to"), t("field.triggerTime")],
    rows.map((row, index) => [
      String(index),
      lines(isolated(headline(row))),
      addressee(row),
      zonedTime(row.triggerTime, row.timeZone),
    ]),
  );
  /** @param {"info" | "warn"} tone @param {string} text @returns {HTMLElement} */
  const notice = (tone, text) => h("p", { class: `notice ${tone}` }, text);
  const preview = [
    h("h2", {}, t("import.would", { n: created + replaced })),
    first &&
      last &&
      h("p", {}, t("form.span", { first: zonedTime(first, defaultTimeZone), last: zonedTime(last, defaultTimeZone) })),
    encoding && notice("info", t("import.encoding", { encoding })),
    skipped ? notice("info", t("import.skipped", { n: skipped })) : null,
    replaced > 0 && notice("warn", t("import.replaced", { n: replaced })),
    keysInUse && !skipped && !replaced ? notice("warn", t("import.keysInUse", { n: keysInUse })) : null,
    ignoredColumns && notice("warn", t("import.ignored", { columns: ignoredColumns.join(", ") })),
    rows.length > 0 && [list, h("small", {}, t("import.first", { n: rows.length }))],
  ];
  return { preview, warning: past ? t("form.past", { n: past }) : false };
}
