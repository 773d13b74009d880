// Asks for a key.

import { session } from "../api.js";
import { h } from "../dom.js";
import { sheet } from "../parts/blocks.js";
import { field, input } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { brand, preferences } from "../parts/frame.js";
import { t } from "../text/index.js";

/** @import { Entry } from "../parts/form.js" */

/** @param {() => Promise<void>} start @param {string} [complaint] @returns {HTMLElement} */
export function signIn(start, complaint) {
  /** @param {Entry} entry @returns {Promise<undefined>} */
  const submit = async ({ body: { key = "" } }) => {
    // Anything else cannot travel in a header.
    if (!/^[ -~]+$/.test(key)) throw new Error(t("signIn.refused"));
    session.key = key;
    await start();
  };
  const key = input("key", { id: "key", type: "password", required: true, autocomplete: "current-password" });
  const fields = [
    h("h1", {}, t("signIn.title")),
    field(t("signIn.key"), key, t("signIn.hint")),
    h("div", { class: "notice bad", role: "alert" }, complaint),
  ];
  const gate = sheet(form({ fields, confirm: t("signIn.title"), submit }));
  return h("main", { class: "gate" }, brand(), gate, h("div", { class: "preferences" }, preferences()));
}
