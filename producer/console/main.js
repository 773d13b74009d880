// Signs in, and shows the page that the address's fragment names.

import { ApiError, call, session } from "./api.js";
import { h } from "./dom.js";
import { campaigns } from "./pages/campaigns.js";
import { compose } from "./pages/compose.js";
import { failures } from "./pages/failures.js";
import { importFile } from "./pages/import.js";
import { notification } from "./pages/notification.js";
import { notifications } from "./pages/notifications.js";
import { overview } from "./pages/overview.js";
import { schedules } from "./pages/schedules.js";
import { signIn } from "./pages/sign-in.js";
import { emptyState, errorState, pageHeader } from "./parts/blocks.js";
import { applyTheme, frame } from "./parts/frame.js";
import { language, t } from "./text/index.js";

/** @import { Child } from "./dom.js" */
/** @import { ServiceStatus } from "./contract.js" */
/** @typedef {{id: string, query: URLSearchParams, signal: AbortSignal}} Visit `signal` ends when the page is left. */

/** @type {Map<string, (visit: Visit) => Child>} */
const PAGES = new Map(
  Object.entries({
    overview,
    notifications: (/** @type {Visit} */ visit) => (visit.id ? notification(visit) : notifications(visit)),
    failures,
    campaigns,
    schedules,
    new: compose,
    import: importFile,
  }),
);

let leaving = new AbortController();
/** @type {ReturnType<typeof frame> | undefined} */
let shown;

function visit() {
  if (!shown) return;
  leaving.abort();
  leaving = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const [, given, id = "", query] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)/) ?? [];
  const home = session.isAdmin ? "overview" : "notifications";
  const name = given && given !== "overview" ? given : home;
  const page = PAGES.get(name) ?? missing;
  shown.show(name, page({ id, query: new URLSearchParams(query), signal: leaving.signal }));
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

/** Only the admin may read the status, so its answer also tells who is signed in. */
async function start() {
  /** @type {ServiceStatus | undefined} */
  let status;
  try {
    status = await call("GET", ["status"], { query: { deadLetters: false } });
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return;
    if (!(error instanceof ApiError && error.status === 403)) {
      document.body.replaceChildren(h("main", { class: "gate" }, errorState(error, start)));
      return;
    }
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
