// The app's own backend. It serves the page, and trades its secret key for tokens that are safe in a browser.

import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { enrol, sendTip } from "./inbox.mjs";
import { API, punctual } from "./punctual.mjs";

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { Scope } from "@punctual/client" */
/** @typedef {{channel: string, to: unknown}} Recipient */

const { PORT = "3000", TOKEN_TTL = "1h", VAPID_PUBLIC_KEY } = process.env;
const LARGEST_BODY = 8192;

// A browser cannot import a package by its name, so the page's modules and the client are served as one script.
const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL("../page/app.js", import.meta.url))],
  bundle: true,
  format: "esm",
  sourcemap: "inline",
  write: false,
});
const SCRIPT = outputFiles[0].text;

const FILES = new Map([
  ["/", "page/index.html"],
  ["/icon.svg", "page/icon.svg"],
  ["/style.css", "page/style.css"],
  ["/bell.css", "page/bell.css"],
  ["/app.js", "page/app.js"],
  ["/service-worker.js", "worker/service-worker.js"],
]);

const MEDIA_TYPES = new Map([
  [".html", "text/html"],
  [".svg", "image/svg+xml"],
  [".css", "text/css"],
  [".js", "text/javascript"],
]);

/**
 * Stands in for your login: each browser is a user, known by a random cookie.
 * @param {IncomingMessage} request
 * @param {ServerResponse} response
 * @returns {string}
 */
function userOf(request, response) {
  const user = request.headers.cookie?.match(/(?:^|; )reminders-user=([0-9a-f-]{36})/)?.[1] ?? randomUUID();
  response.setHeader("set-cookie", `reminders-user=${user}; HttpOnly; SameSite=Strict; Max-Age=31536000`);
  return user;
}

/**
 * The backend chooses the owner and the channel. With the token, the page can reach no one and nothing else.
 * The owner is also the contact whose inbox and preferences the token opens.
 * @param {string} owner
 * @param {Recipient} recipient
 * @returns {Promise<object>}
 */
async function issueToken(owner, recipient) {
  await enrol(owner);
  /** @type {Scope[]} */
  const scope = ["schedule", "inbox", "preferences"];
  const { token } = await punctual.tokens.create({ owner, scope, ttl: TOKEN_TTL, ...recipient });
  return { api: API, token, contact: owner, vapidPublicKey: VAPID_PUBLIC_KEY ?? null };
}

/**
 * Sends a user's waiting reminders to a new recipient. A token cannot, so that a stolen one redirects nothing.
 * @param {string} owner
 * @param {Recipient} recipient
 * @returns {Promise<object>}
 */
async function readdress(owner, recipient) {
  const waiting = await punctual.notifications.list({ status: "PENDING" }, { owner }).toArray();
  const ofThePage = waiting.filter(({ shared }) => shared);
  await Promise.all(ofThePage.map(({ id }) => punctual.notifications.update(id, recipient)));
  return {};
}

const ACTIONS = new Map([
  ["/session", issueToken],
  ["/readdress", readdress],
  ["/tip", sendTip],
]);

/**
 * @param {(owner: string, recipient: Recipient) => Promise<object>} action
 * @param {IncomingMessage} request
 * @param {ServerResponse} response
 * @returns {Promise<[status: number, body: object]>}
 */
async function perform(action, request, response) {
  if (!(Number(request.headers["content-length"]) <= LARGEST_BODY)) {
    return [413, { detail: `the body needs a Content-Length of at most ${LARGEST_BODY}` }];
  }
  const body = await json(request).catch(() => null);
  if (typeof body !== "object" || body === null || !("subscription" in body)) {
    return [400, { detail: 'the body must be JSON, like {"subscription": null}' }];
  }
  const recipient = { channel: body.subscription ? "browser" : "log", to: body.subscription };
  return action(userOf(request, response), recipient).then(
    (result) => [200, result],
    (error) => [502, { detail: error.message }],
  );
}

/**
 * @param {IncomingMessage} request
 * @param {ServerResponse} response
 * @returns {Promise<void>}
 */
async function route(request, response) {
  const path = request.url?.split("?")[0] ?? "";
  const [action, file] = [ACTIONS.get(path), FILES.get(path)];
  if (request.method === "POST" && action) {
    const [status, body] = await perform(action, request, response);
    response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store" });
    response.end(JSON.stringify(body));
  } else if (request.method === "GET" && file) {
    const content = path === "/app.js" ? SCRIPT : await readFile(new URL(`../${file}`, import.meta.url));
    response.writeHead(200, {
      "content-type": `${MEDIA_TYPES.get(extname(file))}; charset=utf-8`,
      "content-security-policy": `default-src 'self'; connect-src 'self' ${API}`,
    });
    response.end(content);
  } else {
    response.writeHead(404).end();
  }
}

createServer((request, response) => {
  route(request, response).catch((error) => {
    console.error(error);
    response.writeHead(500).end(JSON.stringify({ detail: "the backend failed; see its log" }));
  });
}).listen(Number(PORT), "127.0.0.1", () => console.log(`Open http://127.0.0.1:${PORT}`));
