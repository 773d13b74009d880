// Notifications as the rows of a table.

import { link } from "../address.js";
import { appOf } from "../api.js";
import { h } from "../dom.js";
import { t } from "../text/index.js";
import { addressee, headline, lines, statusBadge, table, when } from "./blocks.js";
import { KEY_PREFIX } from "./form.js";

/** @import { Notification } from "../contract.js" */

/** @param {Notification[]} items @returns {HTMLElement} */
export function notificationTable(items) {
  const headings = [t("field.message"), t("field.to"), t("field.triggerTime"), t("field.status")];
  return table(
    "notifications linked",
    headings,
    items.map((row) => {
      const name = h(
        "a",
        { href: link("notifications", {}, row.id), dir: "auto" },
        headline({ ...row, title: row.sentTitle ?? row.title }),
      );
      const key = !row.key?.startsWith(KEY_PREFIX) && row.key;
      const cause =
        row.reason && row.reason !== "cancelled" ? row.reason : row.status !== "SENT" && row.lastError?.code;
      return [
        row.id,
        lines(name, row.app !== "default" && appOf(row), row.group, key),
        addressee(row),
        when(row.triggerTime),
        [statusBadge(row), cause && h("small", {}, h("code", {}, cause))],
      ];
    }),
  );
}
