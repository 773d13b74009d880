// Recurring schedules, with their next firings.

import { link } from "../address.js";
import { appOf, call } from "../api.js";
import { h } from "../dom.js";
import { count, fromNow, hours, localTime, zone } from "../format.js";
import { addressee, badge, emptyState, headline, lines, pageHeader, sheet, table } from "../parts/blocks.js";
import { appChoice } from "../parts/choices.js";
import { actionButton } from "../parts/dialog.js";
import { listing } from "../parts/listing.js";
import { inWords } from "../parts/recurrence.js";
import { phraseOr, t } from "../text/index.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Json, Notification, Page, Schedule } from "../contract.js" */
/** @import { Question } from "../parts/dialog.js" */
/** @import { Entry } from "../parts/form.js" */
/** @import { Outcome } from "../parts/outcome.js" */

/** @param {Visit} visit @returns {Child} */
export function schedules(visit) {
  const app = appChoice(visit.query.get("app"), t("field.any"));
  const onclick = () => location.assign(link("new", { when: "repeat", app: app.control?.value }));
  const add = () => h("button", { onclick }, t("schedules.new"));
  /** @param {Page<Schedule>} page @returns {Child} */
  const draw = ({ items }) => {
    if (!items.length) return sheet(emptyState("repeat", t("schedules.none"), t("schedules.noneText"), add()));
    const headings = [t("field.message"), t("field.to"), `${t("schedules.next")} (${zone})`, t("field.actions")];
    return sheet(
      table(
        "schedules",
        headings,
        items.map((schedule) => row(schedule, list.refresh)),
      ),
    );
  };
  /** @param {Json} filters @param {string | undefined} cursor @returns {Promise<Page<Schedule>>} */
  const load = ({ app }, cursor) =>
    call("GET", ["schedules"], { query: { app, limit: 50, cursor }, signal: visit.signal });
  const list = listing(visit, { filters: app.field, load, draw });
  return [pageHeader(t("schedules.title"), t("schedules.about"), add()), list.element];
}

/** @param {Schedule} schedule @param {() => unknown} after @returns {[string, ...Child[]]} */
function row(schedule, after) {
  const { id, status, timeZone, nextTimes, window } = schedule;
  const name = h("a", { href: link("notifications", { scheduleId: id }), dir: "auto" }, headline(schedule));
  const place = [timeZone, window && `${t("field.window")} ${hours(window)}`].filter(Boolean).join(" · ");
  return [
    id,
    [lines(name, appOf(schedule), schedule.owner), h("small", {}, inWords(schedule)), h("small", {}, place)],
    addressee(schedule),
    status === "ACTIVE" ? firings(nextTimes) : badge("plain", phraseOr(`schedule.${status}`, status)),
    h("div", { class: "actions" }, actions(schedule, after)),
  ];
}

/** @param {string[]} times @returns {Child} */
function firings(times) {
  const items = times.slice(0, 3).map((time, index) => {
    const stamp = h("time", { datetime: time, title: time }, localTime(time));
    return h("li", {}, stamp, index === 0 && h("span", { class: "muted" }, ` · ${fromNow(time)}`));
  });
  return h("ol", { class: "firings" }, items);
}

/** @param {Schedule} schedule @param {() => unknown} after @param {string} [words] @returns {HTMLElement} */
export function pauseButton({ id }, after, words = t("schedules.pause")) {
  const pause = () => call("POST", ["schedules", id, "pause"]).then(() => ({ text: t("schedules.pauseDone") }));
  /** A pause cancels the firings that are still being tried, so it asks first if there are any. @returns {Promise<Question | Outcome>} */
  const action = async () => {
    /** @type {Page<Notification>} */
    const { items, next } = await call("GET", ["notifications"], {
      query: { scheduleId: id, status: "PENDING,SENDING", before: "now" },
    });
    if (!items.length) return pause();
    const text = t("schedules.pauseCancels", { n: next ? count(items.length, true) : items.length });
    return { title: t("schedules.pauseQuestion"), fields: h("p", {}, text), isDangerous: true, submit: pause };
  };
  return actionButton("pause-schedule", words, action, after);
}

/** Resume asks first, so that a second click on Pause does not undo the first. @param {Schedule} schedule @param {() => unknown} after @returns {Child} */
function actions(schedule, after) {
  const { id, status } = schedule;
  /** @param {"resume" | "run" | "delete"} verb @param {(entry: Entry) => Promise<Outcome>} submit @returns {HTMLElement} */
  const confirmed = (verb, submit) => {
    const question = () => ({
      title: t(`schedules.${verb}Question`),
      fields: h("p", { dir: "auto" }, headline(schedule)),
      isDangerous: verb === "delete",
      submit,
    });
    return actionButton(verb, t(`schedules.${verb}`), question, after);
  };
  const remove = confirmed("delete", () => call("DELETE", ["schedules", id]).then(() => ({ text: t("form.deleted") })));
  if (status === "UNREADABLE") return remove;
  const resume = () => call("POST", ["schedules", id, "resume"]).then(() => ({ text: t("schedules.resumeDone") }));
  return [
    status === "ACTIVE" ? pauseButton(schedule, after) : status === "PAUSED" && confirmed("resume", resume),
    confirmed("run", ({ idempotencyKey }) => call("POST", ["schedules", id, "run"], { idempotencyKey }).then(ran)),
    h("a", { class: "button", "data-key": "edit", href: link("schedules", {}, id) }, t("form.edit")),
    remove,
  ];
}

/** @param {Notification} firing @returns {Promise<Outcome>} Read anew, since only that tells of a pause or an outage. */
async function ran(firing) {
  /** @type {Notification} */
  const {
    id,
    status,
    waitingFor,
    nextAttemptTime: next,
  } = await call("GET", ["notifications", firing.id]).catch(() => firing);
  const follow = [" ", h("a", { href: link("notifications", {}, id) }, t("schedules.follow"))];
  if (status === "CANCELLED" || status === "EXPIRED" || (status === "PENDING" && !next)) {
    return { text: [t("schedules.runStopped"), follow], tone: "warn" };
  }
  if (waitingFor === "window" && next) {
    return { text: [t("schedules.runHeld", { time: localTime(next), when: fromNow(next) }), follow], tone: "warn" };
  }
  return waitingFor
    ? { text: [t(`why.${waitingFor}`), follow], tone: "warn" }
    : { text: [t("schedules.runDone"), follow] };
}
