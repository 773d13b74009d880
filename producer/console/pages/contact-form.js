// The form that makes or changes a contact.

import { link } from "../address.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { field, folded, input, jsonInput, row, textarea, windowFields, zoneField } from "../parts/fields.js";
import { refuseIfTaken } from "../parts/naming.js";
import { t } from "../text/index.js";

/** @import { Contact, ListedChannel } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */

/** Channels of these kinds need no address. */
const UNADDRESSED = ["log", "inbox"];

/** @param {Partial<Contact>} contact It is new if it has no `createTime`. @param {string | null} app @returns {Promise<Question>} */
export async function contactQuestion(contact, app) {
  /** @type {{items: ListedChannel[]}} */
  const channels = await call("GET", ["channels"], { query: { app } });
  const stored = new Map(Object.entries(contact.to ?? {}));
  const offered = channels.items.filter(({ kind }) => !UNADDRESSED.includes(kind)).map(({ name }) => name);
  const addresses = [...new Set([...stored.keys(), ...offered])].map((channel) => {
    const lines = [stored.get(channel) ?? []].flat().map((to) => (typeof to === "string" ? to : JSON.stringify(to)));
    return field(
      channel,
      textarea(["to", channel], lines.join("\n"), { rows: Math.max(lines.length, 1), "data-type": "addresses" }),
    );
  });
  const isNew = !contact.createTime;
  return {
    title: t(isNew ? "contacts.new" : "contacts.edit"),
    fields: [
      isNew && field("ID", input("id", { required: true, value: contact.id }), t("contacts.idHint")),
      h("p", { class: "muted" }, t("contacts.addressesHint")),
      addresses,
      row(
        zoneField(contact.timeZone, t("contacts.zoneHint")),
        field(t("field.locale"), input("locale", { value: contact.locale, placeholder: "de-AT" })),
      ),
      field(t("field.muted"), input("muted", { value: contact.muted?.join(", "), placeholder: "news, offers" })),
      folded(t("new.more"), [
        windowFields(contact.window),
        field(t("field.data"), jsonInput("data", contact.data, '{"name": "Ann"}')),
      ]),
    ],
    confirm: t("form.save"),
    isWide: true,
    isEdit: !isNew,
    submit: async ({ body: { id = contact.id, muted = "", ...fields }, changes }) => {
      if (isNew) await refuseIfTaken("contacts", "id", id, app);
      // A PUT without `muted` keeps it, so an unsubscribe that came while the form was open is not undone.
      const categories =
        "muted" in changes
          ? muted
              .split(",")
              .map((/** @type {string} */ name) => name.trim())
              .filter(Boolean)
          : undefined;
      await call("PUT", ["contacts", id], { query: { app }, json: { ...fields, muted: categories } });
      return { text: t("form.saved"), goTo: link("contacts", { app }, id) };
    },
  };
}
