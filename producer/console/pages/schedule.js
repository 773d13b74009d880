// Edits a schedule.

import { lastList } from "../address.js";
import { appOf, call, noneIfMissing } from "../api.js";
import { h } from "../dom.js";
import { backLink, badge, notFound, pageHeader } from "../parts/blocks.js";
import { row, zoneField } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { loaded } from "../parts/live.js";
import { optionFields, recipientFields, wordingFields } from "../parts/message-fields.js";
import { firingsForecast, recurrenceFields, seriesFields, withCron } from "../parts/recurrence.js";
import { t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Schedule } from "../contract.js" */

/** @param {Visit} visit @returns {Child} */
export function schedule({ id, signal }) {
  const load = () => call("GET", ["schedules", id], { signal }).catch(noneIfMissing);
  const view = loaded(load, (found) =>
    found ? h("div", { class: "card narrow" }, editor(found)) : notFound(t("schedules.missing")),
  );
  return [backLink("schedules"), pageHeader(t("schedules.editTitle"), t("schedules.editAbout")), view];
}

/** @param {Schedule} stored @returns {HTMLElement} */
function editor(stored) {
  const [app, path] = [appOf(stored), ["schedules", stored.id]];
  return form({
    fields: [
      h(
        "div",
        { class: "actions" },
        app && badge("plain", app),
        stored.status === "PAUSED" && badge("warn", t("schedule.PAUSED")),
      ),
      recipientFields(stored, app),
      wordingFields(stored, app),
      recurrenceFields(stored),
      row(zoneField(stored.timeZone, t("new.zoneHint"))),
      optionFields(stored, seriesFields(stored)),
    ],
    confirm: t("form.save"),
    isEdit: true,
    shape: withCron,
    foresee: async (_, signal, json) =>
      firingsForecast(
        Object.keys(json).length ? await call("PATCH", path, { query: { dryRun: true }, json, signal }) : stored,
      ),
    submit: async ({ changes }) => {
      await call("PATCH", path, { json: changes });
      return { text: t("form.saved"), goTo: lastList("schedules") };
    },
  });
}
