// Makes, lists and revokes the keys of apps.

import { call } from "../api.js";
import { h } from "../dom.js";
import { emptyState, lines, pageHeader, sheet, table, when } from "../parts/blocks.js";
import { appNames, suggestions } from "../parts/choices.js";
import { actionButton, tell } from "../parts/dialog.js";
import { field, input } from "../parts/fields.js";
import { live } from "../parts/live.js";
import { t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Key, Page } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */

/** @param {Visit} visit @returns {Child} */
export function keys({ signal }) {
  /** @param {Page<Key>} page @returns {Child} */
  const draw = ({ items }) => {
    if (!items.length) return sheet(emptyState("key", t("keys.none"), t("keys.noneText")));
    /** @type {[string, ...Child[]][]} */
    const rows = items.map((key) => {
      const revoke = actionButton("revoke", t("keys.revoke"), () => revocation(key), view.refresh);
      return [
        key.id,
        lines(h("b", {}, key.app), h("code", {}, key.id)),
        when(key.createTime),
        h("div", { class: "actions" }, revoke),
      ];
    });
    return sheet(table("keys", [t("field.app"), t("keys.made"), t("field.actions")], rows));
  };
  const view = live(signal, 10_000, () => call("GET", ["keys"], { signal }), draw);
  return [
    pageHeader(t("keys.title"), t("keys.about"), actionButton("new", t("keys.new"), creation, view.refresh)),
    view.element,
  ];
}

/** @returns {Question} */
function creation() {
  return {
    title: t("keys.new"),
    fields: [
      field(t("field.app"), input("app", { required: true, list: "apps" }), t("keys.appHint")),
      suggestions("apps", appNames()),
    ],
    confirm: t("keys.make"),
    submit: async ({ body: json, idempotencyKey }) => {
      /** @type {Key} */
      const { app, secret } = await call("POST", ["keys"], { json, idempotencyKey });
      const copyable = input("secret", {
        value: secret,
        readonly: true,
        class: "code",
        onfocus: (event) => event.target.select(),
      });
      tell(t("keys.madeFor", { app }), field(t("signIn.key"), copyable, t("keys.once")));
      return undefined;
    },
  };
}

/** @param {Key} key @returns {Question} */
function revocation({ id, app }) {
  return {
    title: t("keys.revokeQuestion", { app }),
    fields: [h("code", {}, id), h("p", {}, t("keys.revokeText"))],
    isDangerous: true,
    submit: () => call("DELETE", ["keys", id]).then(() => ({ text: t("keys.revoked") })),
  };
}
