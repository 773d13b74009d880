// A part of a page that keeps itself up to date.

import { h, paint } from "../dom.js";
import { localTime } from "../format.js";
import { explain } from "../problems.js";
import { t } from "../text/index.js";
import { errorState } from "./blocks.js";

/** @import { Child } from "../dom.js" */
/** @typedef {{element: HTMLElement, refresh: () => Promise<void>, redraw: () => void}} Live */

/**
 * Loads and draws now, and again `everyMs` after each answer while the tab is visible. When a refresh fails, what
 * was known stays on show, marked as old.
 * @template T
 * @param {AbortSignal} signal
 * @param {number | ((data: T | undefined) => number)} everyMs
 * @param {() => Promise<T>} load
 * @param {(data: T) => Child} draw
 * @returns {Live}
 */
export function live(signal, everyMs, load, draw) {
  const warning = h("div", { class: "notice warn", role: "alert" });
  const body = h("div", { class: "stack" }, h("div", { class: "skeleton", "data-key": "skeleton" }));
  const element = h("div", { class: "stack", "aria-busy": true }, warning, body);
  /** @type {{data: T, time: string} | undefined} */
  let known;
  let newest = 0;
  let timer = 0;

  const redraw = () => known && paint(body, draw(known.data));
  const refreshIfVisible = () => document.hidden || refresh();

  async function refresh() {
    const turn = ++newest;
    clearTimeout(timer);
    const [result] = await Promise.allSettled([load()]);
    if (signal.aborted || turn !== newest) return;
    element.ariaBusy = null;
    body.classList.toggle("stale", result.status === "rejected" && known !== undefined);
    if (result.status === "fulfilled") {
      known = { data: result.value, time: new Date().toISOString() };
      paint(warning);
      redraw();
    } else if (known) paint(warning, explain(result.reason), " ", t("error.stale", { time: localTime(known.time) }));
    else paint(body, errorState(result.reason, refresh));
    timer = setTimeout(refreshIfVisible, typeof everyMs === "number" ? everyMs : everyMs(known?.data));
  }

  document.addEventListener("visibilitychange", refreshIfVisible, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  refresh();
  return { element, refresh, redraw };
}

/**
 * Loads once, and then draws what must not be redrawn, such as a form.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(data: T) => Child} draw
 * @returns {HTMLElement}
 */
export function loaded(load, draw) {
  const element = h("div", { class: "stack", "aria-busy": true }, h("div", { class: "skeleton" }));
  const attempt = async () => {
    const content = await load().then(draw, (error) => errorState(error, attempt));
    element.replaceChildren(h("div", { class: "stack" }, content));
    element.ariaBusy = null;
  };
  attempt();
  return element;
}
