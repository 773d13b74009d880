// Recurring schedules, with their next firings.

import { call } from "../api.js";
import { h } from "../dom.js";
import { fromNow, localTime } from "../format.js";
import { addressee, badge, emptyState, headline, pageHeader, table } from "../parts/blocks.js";
import { act, ask } from "../parts/dialog.js";
import { live } from "../parts/live.js";
import { Pager } from "../parts/pager.js";
import { isPhrase, t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Visit } from "../main.js" */
/** @import { Listing, Schedule } from "../contract.js" */

/** @param {Visit} visit @returns {Child} */
export function schedules({ signal }) {
  const pager = new Pager();
  /** @returns {HTMLElement} */
  const add = () => h("a", { class: "button", href: "#/new?when=cron" }, t("schedules.new"));
  /** @param {Listing<Schedule>} listing @returns {Child} */
  const draw = ({ items, next }) => {
    const headings = [t("field.message"), t("field.to"), t("schedules.next"), t("schedules.actions")];
    const rows = items.map((schedule) => row(schedule, view.refresh));
    const body = items.length
      ? table("schedules", headings, rows)
      : emptyState("repeat", t("schedules.none"), t("schedules.noneText"), add());
    return [h("div", { class: "card" }, body), pager.buttons(next, view.refresh)];
  };
  const load = () => call("GET", ["schedules"], { query: { limit: 50, cursor: pager.cursor }, signal });
  const view = live(signal, 5000, load, draw);
  return [pageHeader(t("schedules.title"), t("schedules.about"), add()), view.element];
}

/** @param {string[]} times @returns {Child} */
export function firings(times) {
  const items = times.slice(0, 3).map((time, index) => {
    const stamp = h("time", { datetime: time, title: time }, localTime(time));
    return h("li", {}, stamp, index === 0 && h("span", { class: "muted" }, ` · ${fromNow(time)}`));
  });
  return h("ol", { class: "firings" }, items);
}

/** @param {Schedule} schedule @param {() => unknown} after @returns {[string, ...Child[]]} */
function row(schedule, after) {
  const { id, status, cron, every, timeZone, description, nextTimes } = schedule;
  /** @param {"pause" | "resume"} verb @returns {HTMLElement} */
  const toggle = (verb) => {
    const change = () => call("POST", ["schedules", id, verb]).then(() => t(`schedules.${verb}Done`));
    return h("button", { "data-action": verb, onclick: () => act(change, after) }, t(`schedules.${verb}`));
  };
  /** @param {"run" | "delete"} verb @param {() => Promise<unknown>} request @returns {HTMLElement} */
  const confirmed = (verb, request) => {
    const [title, confirm] = [t(`schedules.${verb}Question`), t(`schedules.${verb}`)];
    const change = () => request().then(() => t(`schedules.${verb}Done`));
    const body = () => h("p", { dir: "auto" }, headline(schedule));
    const onclick = () => ask({ title, body: body(), confirm, dangerous: verb === "delete", change, after });
    return h("button", { "data-action": verb, onclick }, confirm);
  };
  const state = `schedule.${status}`;
  return [
    id,
    h(
      "div",
      { class: "clip" },
      h("a", { href: `#/notifications?scheduleId=${id}`, dir: "auto" }, headline(schedule)),
      h("small", { lang: "en", title: description }, description),
      h("small", {}, h("code", {}, cron ?? every), ` · ${timeZone}`),
    ),
    addressee(schedule),
    status === "ACTIVE" ? firings(nextTimes) : badge("plain", isPhrase(state) ? t(state) : status),
    h(
      "div",
      { class: "actions" },
      status === "ACTIVE" ? toggle("pause") : status === "PAUSED" && toggle("resume"),
      confirmed("run", () => call("POST", ["schedules", id, "run"])),
      confirmed("delete", () => call("DELETE", ["schedules", id])),
    ),
  ];
}
