// When a schedule fires: the fields that say so, and the same in words and as times.

import { call, noneIfMissing } from "../api.js";
import { h } from "../dom.js";
import { fromNow, zonedTime } from "../format.js";
import { FieldError } from "../problems.js";
import { locale, t } from "../text/index.js";
import { pick } from "./entries.js";
import { alternatives, DAYS, daysField, field, input, row, select } from "./fields.js";

/** @import { Child } from "../dom.js" */
/** @import { Contact, Json, Schedule } from "../contract.js" */
/** @import { Forecast } from "./forecast.js" */

const WEEKLY = new RegExp(`^(\\d\\d?) (\\d\\d?) \\* \\* (\\*|(?:${DAYS.join("|")}|,)+)$`);
const PREVIEWED = ["cron", "dialect", "every", "fixedDelay", "startTime", "endTime", "skipDates", "timeZone", "window"];

/** @param {string | null | undefined} cron @returns {{at: string, days: (typeof DAYS)[number][]} | null} If days and a time can say it. */
function asWeekly(cron) {
  const [, minute, hour, days] = cron?.toLowerCase().match(WEEKLY) ?? [];
  if (!minute || !hour || !days) return null;
  const at = [hour, minute].map((part) => part.padStart(2, "0")).join(":");
  return { at, days: DAYS.filter((day) => days === "*" || days.includes(day)) };
}

/** @param {Partial<Schedule>} schedule @returns {Child} */
export function recurrenceFields({ cron, dialect, every, fixedDelay }) {
  const weekly = asWeekly(cron);
  const { at, days } = weekly ?? { at: "09:00", days: DAYS.slice(0, 5) };
  const time = field(t("repeat.at"), input("at", { type: "time", required: true, value: at, "data-for": "cron" }));
  const dialects = [["", t("new.automatic")], ["unix"], ["spring"], ["quartz"]];
  /** @param {"cron" | "every" | "fixedDelay"} name @param {string} value @returns {HTMLElement} */
  const text = (name, value) =>
    field(t(`repeat.${name}`), input(name, { required: true, value }), t(`repeat.${name}Hint`));
  const expression = row(
    text("cron", cron ?? "0 9 * * mon-fri"),
    field(t("repeat.dialect"), select("dialect", dialects, dialect)),
  );
  return alternatives(
    "repeat",
    t("repeat.how"),
    [
      ["days", t("repeat.daysWay"), [daysField(t("repeat.days"), "days", days), row(time)]],
      ["every", t("repeat.everyWay"), text("every", every ?? "1h")],
      ["fixedDelay", t("repeat.fixedDelayWay"), text("fixedDelay", fixedDelay ?? "5m")],
      ["cron", t("repeat.cronWay"), expression],
    ],
    every ? "every" : fixedDelay ? "fixedDelay" : cron && !weekly ? "cron" : "days",
  );
}

/** @param {Partial<Schedule>} schedule @returns {Child} */
export function seriesFields({ startTime, endTime, skipDates, misfire, overlap }) {
  const misfires = /** @type {const} */ (["once", "skip", "all"]).map((value) => [value, t(`misfire.${value}`)]);
  const overlaps = /** @type {const} */ (["allow", "skip", "wait"]).map((value) => [value, t(`overlap.${value}`)]);
  const dates = input("skipDates", { value: skipDates?.join(", "), placeholder: "2037-12-25", "data-type": "list" });
  return row(
    field(t("repeat.startTime"), input("startTime", { value: startTime, placeholder: "2037-03-01 09:00" })),
    field(t("repeat.endTime"), input("endTime", { value: endTime, placeholder: "2037-12-31 23:59" })),
    field(t("repeat.skipDates"), dates),
    field(t("repeat.misfire"), select("misfire", misfires, misfire)),
    field(t("repeat.overlap"), select("overlap", overlaps, overlap)),
  );
}

/** @param {Json} body @returns {Json} With the chosen days and time as a cron expression. */
export function withCron({ repeat, days, at, ...body }) {
  if (repeat !== "days") return body;
  if (!days || !at) throw new FieldError(days ? "at" : "days", t("repeat.chooseDays"));
  const [hour, minute] = at.split(":").map(Number);
  return { ...body, cron: `${minute} ${hour} * * ${days.length === DAYS.length ? "*" : days.join(",")}` };
}

/** @param {{cron?: string | null, description: string}} timing @returns {HTMLElement} The server has these words only in English. */
export function inWords({ cron, description }) {
  const weekly = asWeekly(cron);
  if (!weekly) return h("span", { lang: "en", title: description }, description);
  const days = new Intl.ListFormat(locale).format(weekly.days.map((day) => t(`day.${day}`)));
  return h(
    "span",
    {},
    t(weekly.days.length === DAYS.length ? "repeat.daily" : "repeat.weekly", { days, at: weekly.at }),
  );
}

/** @param {Json} body @param {string | null} app @param {AbortSignal} signal @returns {Promise<Forecast>} */
export async function foreseeFirings(body, app, signal) {
  const options = { query: { app }, signal };
  /** @type {Contact | null} */
  const contact = body.contact ? await call("GET", ["contacts", body.contact], options).catch(noneIfMissing) : null;
  /** @type {Json} */
  const json = { timeZone: contact?.timeZone, window: contact?.window, ...pick(body, ...PREVIEWED), count: 5 };
  /** @type {{times: string[], description: string}} */
  const { times, description } = await call("POST", ["schedules", "preview"], { ...options, json });
  return firingsForecast({ cron: body.cron, description, nextTimes: times, timeZone: json.timeZone ?? undefined });
}

/** @param {{cron?: string | null, description: string, nextTimes: string[], timeZone?: string}} schedule @returns {Forecast} */
export function firingsForecast(schedule) {
  const items = schedule.nextTimes.map((time, index) =>
    h(
      "li",
      {},
      h("time", { datetime: time }, zonedTime(time, schedule.timeZone)),
      index === 0 && ` · ${fromNow(time)}`,
    ),
  );
  const next = items.length ? h("ol", { class: "firings" }, items) : h("p", {}, t("repeat.never"));
  return { preview: [h("b", {}, inWords(schedule)), next] };
}
