// Schedules one notification, or a recurring one.

import { link } from "../address.js";
import { call, exchange, noneIfMissing } from "../api.js";
import { h } from "../dom.js";
import { inputTime, zone } from "../format.js";
import { pageHeader } from "../parts/blocks.js";
import { appChoice } from "../parts/choices.js";
import { pick } from "../parts/entries.js";
import { alternatives, field, folded, input, row, zoneField } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { optionFields, recipientFields, wordingFields } from "../parts/message-fields.js";
import { foreseeFirings, recurrenceFields, seriesFields, withCron } from "../parts/recurrence.js";
import { timingForecast } from "../parts/timing.js";
import { t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Group, Json, Notification } from "../contract.js" */
/** @import { Forecast } from "../parts/forecast.js" */
/** @import { Entry } from "../parts/form.js" */
/** @import { Outcome } from "../parts/outcome.js" */

/** @param {Visit} visit @returns {Child} */
export function compose({ query }) {
  const nextHour = new Date(Date.now() + 3_600_000);
  nextHour.setMinutes(0, 0);
  const delay = input("delay", { required: true, value: "5m", "data-for": "triggerTime" });
  const time = input("triggerTime", { required: true, type: "datetime-local", step: 1, value: inputTime(nextHour) });
  const app = appChoice(query.get("app"));
  const message = { contact: query.get("contact") };
  const fields = [
    app.field && row(app.field),
    recipientFields(message, app.control),
    wordingFields(message, app.control),
    alternatives(
      "when",
      t("new.when"),
      [
        ["delay", t("new.delayWay"), field(t("new.delay"), delay, t("new.delayHint"))],
        ["triggerTime", t("new.triggerTimeWay"), field(t("new.triggerTime"), time, t("new.triggerTimeHint"))],
        ["repeat", t("new.repeatWay"), [recurrenceFields({}), folded(t("repeat.more"), seriesFields({}))]],
      ],
      query.get("when"),
    ),
    row(zoneField(message.contact ? null : zone, t("new.zoneHint"))),
    optionFields(message),
  ];
  const element = form({ fields, confirm: t("new.submit"), shape: withCron, foresee, submit });
  element.addEventListener("input", leaveZoneToContact);
  return [pageHeader(t("new.title")), h("div", { class: "card narrow" }, element)];
}

/** The browser's zone is only a suggestion, which must not override a contact's own. @param {Event} event */
function leaveZoneToContact({ target }) {
  if (!(target instanceof HTMLInputElement) || target.name !== "contact") return;
  // A field shows its default until someone types in it.
  target.form?.querySelector("[name=timeZone]")?.setAttribute("value", target.value ? "" : zone);
}

/** @param {Json} body @param {AbortSignal} signal @returns {Promise<Forecast | null>} */
async function foresee(body, signal) {
  if (body.when === "repeat") return foreseeFirings(body, body.app, signal);
  if (!body.delay && !body.triggerTime) return null;
  // Only what bears on the time is tried, so that a message which is half written is no fault.
  const timing = pick(body, "delay", "triggerTime", "timeZone", "window", "expiresAfter", "contact");
  const json = { ...timing, channel: "log", content: "-" };
  /** @type {Notification} */
  const row = await call("POST", ["notifications"], { query: { app: body.app, dryRun: true }, json, signal });
  /** @type {Group | null} A dry run does not look at the group. */
  const group = body.group
    ? await call("GET", ["groups", body.group], { query: { app: body.app }, signal }).catch(noneIfMissing)
    : null;
  return timingForecast(group?.paused ? { ...row, waitingFor: "paused" } : row, row.createTime, row.timeZone);
}

/** @param {Entry} entry @returns {Promise<Outcome>} */
async function submit({ body: { when, app, ...json }, idempotencyKey }) {
  const section = when === "repeat" ? "schedules" : "notifications";
  // A key of its own makes the request safe to repeat already, and the API takes only one of the two.
  const request = { query: { app }, json, idempotencyKey: json.key ? undefined : idempotencyKey };
  let { status, answer } = await exchange("POST", [section], request);
  // A POST only points to the cancelled one that has this key. A PUT makes a new one, which takes the key over.
  if (json.key && answer.status === "CANCELLED") {
    ({ status, answer } = await exchange("PUT", [section, "by-key", json.key], request));
  }
  const goTo = link(section, {}, when === "repeat" ? "" : answer.id);
  if (status === 201) return { text: t("new.done"), goTo };
  return json.key ? { text: t("new.exists"), tone: "warn", goTo } : { text: t("new.doneBefore"), goTo };
}
