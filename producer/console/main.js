// Signs in, and shows the page that the address's fragment names.

import { currentAddress } from "./address.js";
import { ApiError, call, codeOf, session } from "./api.js";
import { h } from "./dom.js";
import { campaigns } from "./pages/campaigns.js";
import { channels } from "./pages/channels.js";
import { compose } from "./pages/compose.js";
import { contact } from "./pages/contact.js";
import { contacts } from "./pages/contacts.js";
import { failures } from "./pages/failures.js";
import { importFile } from "./pages/import.js";
import { keys } from "./pages/keys.js";
import { notification } from "./pages/notification.js";
import { notifications } from "./pages/notifications.js";
import { overview } from "./pages/overview.js";
import { schedule } from "./pages/schedule.js";
import { schedules } from "./pages/schedules.js";
import { signIn } from "./pages/sign-in.js";
import { template } from "./pages/template.js";
import { templates } from "./pages/templates.js";
import { emptyState, errorState, pageHeader } from "./parts/blocks.js";
import { applyTheme, FOR_ADMIN, frame } from "./parts/frame.js";
import { language, t } from "./text/index.js";

/** @import { Visit } from "./address.js" */
/** @import { Child } from "./dom.js" */
/** @import { ServiceStatus } from "./contract.js" */
/** @typedef {(visit: Visit) => Child} Page */

/** @type {Map<string, Page[]>} Each section's own page, and the page for one of its items. */
const SECTIONS = new Map(
  Object.entries({
    overview: [overview],
    notifications: [notifications, notification],
    failures: [failures],
    campaigns: [campaigns],
    schedules: [schedules, schedule],
    import: [importFile],
    contacts: [contacts, contact],
    templates: [templates, template],
    channels: [channels],
    keys: [keys],
    new: [compose],
    "new-template": [template],
  }),
);

let leaving = new AbortController();
/** @type {ReturnType<typeof frame> | undefined} */
let shown;

/** @returns {void} */
function visit() {
  if (!shown) return;
  leaving.abort();
  leaving = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const address = currentAddress();
  if (!address.section || (FOR_ADMIN.includes(address.section) && !session.isAdmin)) {
    history.replaceState(null, "", session.isAdmin ? "#/overview" : "#/notifications");
    return visit();
  }
  const page = SECTIONS.get(address.section)?.[address.id ? 1 : 0] ?? missing;
  shown.show(address.section, page({ ...address, signal: leaving.signal }));
  document.title = `${document.querySelector("h1")?.textContent} · punctual`;
}

/** @returns {Child} */
function missing() {
  return [pageHeader(t("missing.title")), emptyState("search", t("missing.title"), t("missing.text"))];
}

/** @param {string} [complaint] */
function askForKey(complaint) {
  leaving.abort();
  shown = undefined;
  session.key = null;
  document.title = `${t("signIn.title")} · punctual`;
  document.body.replaceChildren(signIn(start, complaint));
  document.querySelector("input")?.focus();
}

/** @param {unknown} error @returns {undefined} */
function noneIfForbidden(error) {
  if (codeOf(error) !== "forbidden") throw error;
}

/** Only the admin may read the status, and a browser token may not read the channels. That tells who is signed in. */
async function start() {
  /** @type {ServiceStatus | undefined} */
  let status;
  try {
    status = await call("GET", ["status"], { query: { deadLetters: false } }).catch(noneIfForbidden);
    if (!status && !(await call("GET", ["channels"]).catch(noneIfForbidden))) return askForKey(t("signIn.token"));
  } catch (error) {
    const isAskedForKey = error instanceof ApiError && error.status === 401;
    if (!isAskedForKey) document.body.replaceChildren(h("main", { class: "gate" }, errorState(error, start)));
    return;
  }
  session.isAdmin = status !== undefined;
  shown = frame(status?.version, () => askForKey());
  document.body.replaceChildren(shown.element);
  visit();
}

session.onRefused = () => {
  if (session.key || !document.querySelector("#key")) askForKey(session.key ? t("signIn.refused") : undefined);
};
addEventListener("hashchange", () => {
  visit();
  scrollTo(0, 0);
  if (document.activeElement?.closest("main") == null) document.querySelector("h1")?.focus();
});
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  document.getElementById("find")?.focus();
});
document.documentElement.lang = language;
applyTheme();
await start();
