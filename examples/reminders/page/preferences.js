// The form in which users choose what reaches their inbox, and when.

import { find, reporting } from "./dom.js";
import * as punctual from "./punctual.js";

const TIPS = "tips";

const details = find("#preferences", HTMLDetailsElement);
const form = find("form", HTMLFormElement, details);
const tips = find("#tips", HTMLInputElement);
const from = find("#from", HTMLInputElement);
const to = find("#to", HTMLInputElement);
const zone = find("#window-zone", HTMLSelectElement);
const saved = find("#saved", HTMLElement);
const problem = find("#preferences-problem", HTMLElement);

/** @returns {void} */
export function start() {
  // The form stays hidden until it is filled, so that saving cannot replace preferences with blanks.
  details.ontoggle = () => {
    form.hidden = true;
    if (details.open) reporting(problem, load);
  };
  form.oninput = () => {
    saved.textContent = "";
    requireBothTimesOrNeither();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    return reporting(problem, save);
  };
}

/** @returns {Promise<void>} */
async function load() {
  const { muted, window, timeZone } = await punctual.preferences();
  tips.checked = !muted.includes(TIPS);
  from.value = window?.from ?? "";
  to.value = window?.to ?? "";
  requireBothTimesOrNeither();
  const chosen = timeZone ?? punctual.timeZone;
  const zones = [...new Set([chosen, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  zone.replaceChildren(...zones.map((name) => new Option(name.replaceAll("_", " "), name)));
  zone.value = chosen;
  saved.textContent = "";
  form.hidden = false;
}

/** @returns {Promise<void>} */
async function save() {
  saved.textContent = "";
  // A PATCH replaces all of `muted`, which may hold other categories, as from an unsubscribe link.
  const others = (await punctual.preferences()).muted.filter((category) => category !== TIPS);
  await punctual.setPreferences({
    muted: tips.checked ? others : [...others, TIPS],
    window: from.value ? { from: from.value, to: to.value } : null,
    timeZone: zone.value,
  });
  saved.textContent = "Saved.";
}

/** @returns {void} */
function requireBothTimesOrNeither() {
  for (const input of [from, to]) input.required = Boolean(from.value || to.value);
}
