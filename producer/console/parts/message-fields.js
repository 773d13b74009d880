// The fields that a notification and a schedule share, whether it is being made or changed.

import { t } from "../text/index.js";
import { channelSelect, templateSelect } from "./choices.js";
import { field, folded, input, jsonInput, row, textarea, windowFields } from "./fields.js";

/** @import { Child } from "../dom.js" */
/** @import { Notification, Schedule } from "../contract.js" */
/** @import { AppChoice } from "./choices.js" */
/** @typedef {Partial<Notification | Schedule>} Message */

/** @param {Message} message @param {AppChoice} app @returns {Child} Who gets it. */
export function recipientFields({ channel, to, contact }, app) {
  const address = typeof to === "string" || to == null ? to : JSON.stringify(to);
  return row(
    field(t("field.channel"), channelSelect(t("new.automatic"), channel, app), t("new.channelHint")),
    field(t("field.to"), input("to", { value: address }), t("new.toHint")),
    field(t("field.contact"), input("contact", { value: contact }), t("new.contactHint")),
  );
}

/** @param {Message} message @param {AppChoice} app @returns {Child} What it says. */
export function wordingFields({ title, content, template, data }, app) {
  return [
    field(t("new.optional", { name: t("field.title") }), input("title", { value: title, dir: "auto" })),
    field(t("field.content"), textarea("content", content)),
    folded(
      t("new.templateAndData"),
      [
        field(t("field.template"), templateSelect(template, app), t("new.templateHint")),
        field(t("field.data"), jsonInput("data", data, '{"order": 42}')),
      ],
      Boolean(template || data),
    ),
  ];
}

/** @param {Message} message @param {Child} [others] @returns {Child} */
export function optionFields({ id, group, category, expiresAfter, maxAttempts, window }, others) {
  const attempts = input("maxAttempts", { value: maxAttempts, type: "number", min: 1, "data-type": "number" });
  return folded(t("new.more"), [
    row(
      field(t("field.group"), input("group", { value: group })),
      // A key cannot be changed.
      !id && field(t("field.key"), input("key")),
      field(t("field.category"), input("category", { value: category })),
      field(t("field.expiresAfter"), input("expiresAfter", { value: expiresAfter, placeholder: "2h" })),
      field(t("field.maxAttempts"), attempts),
    ),
    windowFields(window),
    others,
  ]);
}
