// Lists contacts, and finds one by its id.

import { currentAddress, link } from "../address.js";
import { appOf, call, noneIfMissing } from "../api.js";
import { h } from "../dom.js";
import { recipient } from "../format.js";
import { emptyState, isolated, lines, pageHeader, sheet, table } from "../parts/blocks.js";
import { appChoice } from "../parts/choices.js";
import { actionButton } from "../parts/dialog.js";
import { field, input } from "../parts/fields.js";
import { listing } from "../parts/listing.js";
import { t } from "../text/index.js";
import { contactQuestion } from "./contact-form.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Contact, Json, Page } from "../contract.js" */

/** @param {Visit} visit @returns {Child} */
export function contacts(visit) {
  const { query, signal } = visit;
  /** @param {Json} filters @param {string | undefined} cursor @returns {Promise<Page<Contact>>} */
  const load = async ({ id, app }, cursor) => {
    if (!id) return call("GET", ["contacts"], { query: { app, cursor, limit: 50 }, signal });
    const found = await call("GET", ["contacts", id], { query: { app }, signal }).catch(noneIfMissing);
    return { items: found ? [found] : [] };
  };
  const filters = [
    field(
      t("notifications.search"),
      input("id", { type: "search", value: query.get("id"), placeholder: t("contacts.searchHint") }),
    ),
    appChoice(query.get("app")).field,
  ];
  const list = listing(visit, { filters, load, draw });
  const add = actionButton(
    "new",
    t("contacts.new"),
    () => contactQuestion({}, currentAddress().query.get("app")),
    list.refresh,
  );
  return [pageHeader(t("contacts.title"), t("contacts.about"), add), list.element];
}

/** @param {Page<Contact>} page @param {Json} filters @returns {Child} */
function draw({ items }, { id, app }) {
  if (!items.length && id) {
    const open = h("a", { class: "button", href: link("contacts", { app }, id) }, t("contacts.openAnyway"));
    return sheet(emptyState("search", t("contacts.missing"), t("contacts.missingText"), open));
  }
  if (!items.length) return sheet(emptyState("person", t("contacts.none"), t("contacts.noneText")));
  /** @type {[string, ...Child[]][]} */
  const rows = items.map((contact) => {
    const addresses = Object.values(contact.to ?? {})
      .flat()
      .map(recipient);
    return [
      contact.id,
      lines(h("a", { href: link("contacts", { app: appOf(contact) }, contact.id), dir: "auto" }, contact.id)),
      lines(isolated(addresses.join(", ")), ...Object.keys(contact.to ?? {})),
      lines(isolated(contact.timeZone), contact.locale),
    ];
  });
  return sheet(table("linked", ["ID", t("contacts.addresses"), t("field.timeZone")], rows));
}
