// Lists an app's templates.

import { link } from "../address.js";
import { appOf, call } from "../api.js";
import { h } from "../dom.js";
import { emptyState, headline, lines, pageHeader, sheet, table, when } from "../parts/blocks.js";
import { appChoice } from "../parts/choices.js";
import { listing } from "../parts/listing.js";
import { t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Page, Template } from "../contract.js" */

/** @param {Visit} visit @returns {Child} */
export function templates(visit) {
  const app = appChoice(visit.query.get("app"));
  const list = listing(visit, {
    filters: app.field,
    load: (filters, cursor) =>
      call("GET", ["templates"], { query: { ...filters, cursor, limit: 50 }, signal: visit.signal }),
    draw,
  });
  const onclick = () => location.assign(link("new-template", { app: app.control?.value }));
  return [
    pageHeader(
      t("templates.title"),
      t("templates.about"),
      h("button", { "data-key": "new", onclick }, t("templates.new")),
    ),
    list.element,
  ];
}

/** @param {Page<Template>} page @returns {Child} */
function draw({ items }) {
  if (!items.length) return sheet(emptyState("page", t("templates.none"), t("templates.noneText")));
  /** @type {[string, ...Child[]][]} */
  const rows = items.map((template) => {
    const name = h(
      "a",
      { href: link("templates", { app: appOf(template) }, template.name), dir: "auto" },
      template.name,
    );
    return [
      template.name,
      lines(name, headline(template)),
      Object.keys(template.locales).join(", "),
      when(template.updateTime),
    ];
  });
  return sheet(table("linked", [t("field.name"), t("templates.languages"), t("field.updateTime")], rows));
}
