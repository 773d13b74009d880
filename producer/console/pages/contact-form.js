// The form that makes or changes a contact.

import { link } from "../address.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { difference } from "../parts/entries.js";
import { field, folded, input, jsonInput, row, textarea, windowFields, zoneField } from "../parts/fields.js";
import { refuseIfTaken } from "../parts/naming.js";
import { t } from "../text/index.js";

/** @import { Contact, ListedChannel } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */
/** @import { Forecast } from "../parts/forecast.js" */

/** Channels of these kinds need no address. */
const UNADDRESSED = ["log", "inbox"];
/** No two zones are further apart. */
const WIDEST_MOVE_MS = 26 * 3_600_000;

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
      field(
        t("field.muted"),
        input("muted", { value: contact.muted?.join(", "), placeholder: "news, offers", "data-type": "names" }),
      ),
      folded(t("new.more"), [
        windowFields(contact.window),
        field(t("field.data"), jsonInput("data", contact.data, '{"name": "Ann"}')),
      ]),
    ],
    confirm: t("form.save"),
    isWide: true,
    isEdit: !isNew,
    foresee: async (_, signal, changes) =>
      "timeZone" in changes && contact.id ? foreseeMove(contact.id, app, signal) : null,
    submit: async ({ body: { id = contact.id, ...fields }, initial, changes, isRepeat }) => {
      if (isNew && !isRepeat) await refuseIfTaken("contacts", "id", id, app);
      // A PATCH merges the members of `to` and `data`, so it is given only those that differ.
      for (const name of ["to", "data"])
        if (changes[name]) changes[name] = difference(initial[name] ?? {}, changes[name]);
      await call(isNew ? "PUT" : "PATCH", ["contacts", id], { query: { app }, json: isNew ? fields : changes });
      return { text: t("form.saved"), goTo: link("contacts", { app }, id) };
    },
  };
}

/** @param {string} contact @param {string | null} app @param {AbortSignal} signal @returns {Promise<Forecast>} What a change of zone may send at once. */
async function foreseeMove(contact, app, signal) {
  const query = {
    app,
    contact,
    status: "PENDING",
    after: "now",
    before: new Date(Date.now() + WIDEST_MOVE_MS).toISOString(),
  };
  const { length: n } = (await call("GET", ["notifications"], { query, signal })).items;
  return { preview: null, warning: n > 0 && t("contacts.mayMove", { n }) };
}
