// What surrounds every page: navigation, search and the reader's preferences.

import { link } from "../address.js";
import { session } from "../api.js";
import { h } from "../dom.js";
import { zone } from "../format.js";
import { language, switchLanguage, t } from "../text/index.js";
import { icon } from "./icons.js";

/** @import { Child } from "../dom.js" */

const THEME = "punctual.theme";
const SECTIONS = /** @type {const} */ ([
  ["overview", "pulse"],
  ["notifications", "bell"],
  ["failures", "alert"],
  ["campaigns", "flag"],
  ["schedules", "repeat"],
  ["import", "upload"],
  ["contacts", "person"],
  ["templates", "page"],
  ["channels", "send"],
  ["keys", "key"],
]);
export const FOR_ADMIN = ["overview", "keys"];

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "system";
}

/** Going back to the system's theme forgets the choice, so the console follows the system again. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem(THEME) === other) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, other);
  applyTheme();
}

/** @returns {HTMLElement} */
export function brand() {
  return h("div", { class: "brand" }, h("img", { src: "console/logo.svg", alt: "" }), "punctual");
}

/** @returns {HTMLElement[]} */
export function preferences() {
  const [lang, name] = language === "en" ? ["zh-Hans", "中文"] : ["en", "English"];
  return [
    h("button", { id: "language", class: "quiet", lang, onclick: switchLanguage }, icon("globe"), name),
    h("button", { id: "theme", class: "quiet", title: t("frame.theme"), onclick: switchTheme }, icon("theme")),
  ];
}

/** @returns {HTMLElement} */
function finder() {
  const label = t("frame.find");
  const input = h("input", {
    id: "find",
    type: "search",
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
  });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = link("notifications", { q: input.value.trim() });
    input.value = "";
  };
  return h("form", { class: "finder", role: "search", onsubmit }, icon("search"), input, h("kbd", {}, "/"));
}

/**
 * @param {string | undefined} version
 * @param {() => void} signOut
 * @returns {{element: HTMLElement, show: (section: string, page: Child) => void}}
 */
export function frame(version, signOut) {
  const main = h("main");
  const links = SECTIONS.filter(([name]) => session.isAdmin || !FOR_ADMIN.includes(name)).map(([name, picture]) =>
    h("a", { href: link(name) }, icon(picture), t(`${name}.title`)),
  );
  const element = h(
    "div",
    { class: "frame" },
    h(
      "header",
      { class: "sidebar" },
      h("button", { class: "skip", onclick: () => main.querySelector("h1")?.focus() }, t("frame.skip")),
      brand(),
      finder(),
      h("a", { class: "button primary", href: "#/new" }, icon("plus"), h("span", {}, t("new.title"))),
      h("nav", {}, links, h("a", { href: "docs" }, icon("book"), t("frame.api"))),
      h(
        "div",
        { class: "preferences" },
        preferences(),
        session.key &&
          h("button", { id: "sign-out", class: "quiet", title: t("frame.signOut"), onclick: signOut }, icon("exit")),
      ),
      h("p", { class: "fine" }, t("frame.zone", { zone }), version && [h("br"), `punctual ${version}`]),
    ),
    main,
    h("div", { id: "toasts", role: "status" }),
  );
  return {
    element,
    show(section, page) {
      for (const entry of links) entry.ariaCurrent = entry.hash === link(section) ? "page" : null;
      // On a phone the menu scrolls sideways.
      element.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
      main.replaceChildren(h("div", { class: "page" }, page));
    },
  };
}
