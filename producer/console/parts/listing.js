// A list that keeps itself up to date, with its filters and its pages. The address says which are shown.

import { rememberList } from "../address.js";
import { h } from "../dom.js";
import { t } from "../text/index.js";
import { readBody } from "./entries.js";
import { live } from "./live.js";

/** @import { Visit } from "../address.js" */
/** @import { Child } from "../dom.js" */
/** @import { Json } from "../contract.js" */

/**
 * @template {{next?: string | null}} Page
 * @param {Visit} visit
 * @param {object} options
 * @param {Child} [options.filters] Controls, which begin with the values that the address has.
 * @param {Json} [options.fixed] What the address must keep beside them.
 * @param {(filters: Json, cursor: string | undefined) => Promise<Page>} options.load
 * @param {(page: Page, filters: Json) => Child} options.draw
 * @returns {{element: Child, refresh: () => Promise<void>}}
 */
export function listing({ query, signal }, { filters, fixed, load, draw }) {
  const controls = h(
    "form",
    { class: "filters", onsubmit: filter, onchange: filter },
    filters,
    h("button", { hidden: true }),
  );
  let applied = readBody(controls);
  /** The cursors of the pages that lead to this one. */
  let trail = query.get("pages")?.split(",") ?? [];
  const remember = () => rememberList({ ...fixed, ...applied, pages: trail.join(",") });

  /** @param {string[]} cursors */
  function show(cursors) {
    trail = cursors;
    remember();
    view.refresh();
  }

  /** @param {Event} event */
  function filter(event) {
    event.preventDefault();
    const wanted = readBody(controls);
    // Leaving a field also reports a change, and must not undo the click that it was left for.
    if (JSON.stringify(wanted) === JSON.stringify(applied)) return;
    applied = wanted;
    show([]);
  }

  /** @param {string | null | undefined} next @returns {Child} */
  function pager(next) {
    if (!next && !trail.length) return null;
    const here = trail;
    return h(
      "div",
      { class: "pager" },
      h("span", { class: "muted" }, t("pager.page", { n: here.length + 1 })),
      h("button", { disabled: !here.length, onclick: () => show(here.slice(0, -1)) }, t("pager.previous")),
      h("button", { id: "next-page", disabled: !next, onclick: () => show([...here, next ?? ""]) }, t("pager.next")),
    );
  }

  remember();
  const view = live(
    signal,
    4000,
    () => load(applied, trail.at(-1)),
    (page) => [draw(page, applied), pager(page.next)],
  );
  return { element: [filters ? controls : null, view.element], refresh: view.refresh };
}
