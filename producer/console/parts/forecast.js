// Shows what a form would do while it is filled in, and holds back a submission whose warning has not been accepted.

import { h, paint } from "../dom.js";
import { t } from "../text/index.js";

/** @import { Child } from "../dom.js" */
/** @import { Json } from "../contract.js" */
/** @typedef {{preview: Child, warning?: string | false}} Forecast */
/** @typedef {(body: Json, signal: AbortSignal) => Promise<Forecast | null>} Foresee Gives null while there is too little to go by. */

const TYPING_PAUSE_MS = 300;
/** Time passes, so an older forecast is made again before it is acted on. */
const GOOD_FOR_MS = 30_000;

/**
 * @param {HTMLFormElement} form
 * @param {() => Json} read
 * @param {Foresee} foresee
 * @param {(error: unknown) => Child} describe
 * @returns {{element: HTMLElement, settle: () => Promise<void>}}
 */
export function forecaster(form, read, foresee, describe) {
  const preview = h("div", { class: "preview", "aria-live": "polite" });
  const acceptance = h("input", { type: "checkbox", id: "accept" });
  const words = h("span", { role: "alert" });
  const label = h("label", { class: "check" }, acceptance, t("form.accept"));
  const caution = h("div", { class: "notice warn", hidden: true }, words, label);
  /** @type {{input: string, time: number} | undefined} What the forecast on show was made from. */
  let basis;
  let timer = 0;
  let asking = new AbortController();

  /** @param {Forecast | null} forecast */
  function show(forecast) {
    preview.ariaBusy = null;
    paint(preview, forecast?.preview);
    const warning = forecast?.warning || "";
    if (warning !== words.textContent) acceptance.checked = false;
    paint(words, warning);
    caution.hidden = !warning;
  }

  /** @returns {Promise<boolean>} False if a later one has taken its place. */
  async function update() {
    clearTimeout(timer);
    asking.abort();
    asking = new AbortController();
    const { signal } = asking;
    try {
      basis = undefined;
      const body = read();
      preview.ariaBusy = "true";
      const forecast = await foresee(body, signal);
      if (signal.aborted) return false;
      basis = { input: JSON.stringify(body), time: Date.now() };
      show(forecast);
    } catch (error) {
      if (signal.aborted) return false;
      show(null);
      throw error;
    }
    return true;
  }

  /** @param {number} ms */
  function updateAfter(ms) {
    clearTimeout(timer);
    timer = setTimeout(
      () => update().catch((error) => paint(preview, h("div", { class: "bad fault" }, describe(error)))),
      ms,
    );
  }

  form.addEventListener("input", ({ target }) => {
    if (target === acceptance) return;
    updateAfter(TYPING_PAUSE_MS);
  });
  updateAfter(0);

  /** Fails unless the form may be submitted as it is. */
  async function settle() {
    const isCurrent = basis?.input === JSON.stringify(read()) && Date.now() - basis.time < GOOD_FOR_MS;
    if (!isCurrent && !(await update())) throw new Error(t("form.changedMeanwhile"));
    if (caution.hidden || acceptance.checked) return;
    acceptance.focus();
    throw new Error(t("form.acceptFirst"));
  }
  return { element: h("div", { class: "forecast" }, preview, caution), settle };
}
