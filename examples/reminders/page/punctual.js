// Everything that the page asks of punctual. It calls the API directly, with a token from its own backend.

/**
 * @typedef {object} Reminder
 * @property {string} id
 * @property {string} content
 * @property {string} channel
 * @property {string} triggerTime An instant, in UTC.
 * @property {"PENDING" | "SENDING" | "SENT" | "FAILED" | "CANCELLED" | "EXPIRED"} status
 * @property {{message: string} | null} lastError
 */

/** @typedef {{api: string, token: string, vapidPublicKey: string | null}} Session */

/** The zone in which a `datetime-local` input is meant. The server's own zone plays no part. */
export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {Session | undefined} */
let session;
/** @type {PushSubscription | null} */
let subscription = null;

/**
 * Gets a token that sends to a push subscription, or without one to punctual's log.
 * @param {PushSubscription | null} to
 * @returns {Promise<Session>}
 */
export async function signIn(to) {
  subscription = to;
  /** @type {Session} */
  const granted = await read(await send("POST", "/session", { subscription }));
  session = granted;
  return granted;
}

/**
 * @param {string} content
 * @param {string} localTime Such as `2027-03-01T09:00`, as the input gives it.
 * @returns {Promise<Reminder>}
 */
export function schedule(content, localTime) {
  return call("POST", "", { content, triggerTime: localTime, timeZone });
}

/** @returns {Promise<Reminder[]>} */
export async function upcoming() {
  return (await call("GET", "?status=PENDING,SENDING")).items;
}

/** @returns {Promise<Reminder[]>} */
export async function finished() {
  return (await call("GET", "?status=SENT,FAILED,CANCELLED,EXPIRED&order=desc&limit=5")).items;
}

/**
 * @param {string} id
 * @param {string} localTime
 * @returns {Promise<Reminder>}
 */
export function move(id, localTime) {
  return call("PATCH", `/${id}`, { triggerTime: localTime, timeZone });
}

/**
 * Has the backend send the waiting reminders to the current subscription instead. A token cannot change a recipient.
 * @returns {Promise<void>}
 */
export async function readdress() {
  await read(await send("POST", "/readdress", { subscription }));
}

/**
 * Succeeds only if it was never sent and never will be.
 * @param {string} id
 * @returns {Promise<Reminder>}
 */
export function cancel(id) {
  return call("DELETE", `/${id}`);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
async function call(method, path, body) {
  /** @param {Session} session */
  const attempt = ({ api, token }) => send(method, `${api}/api/notifications${path}`, body, token);
  const answer = await attempt(session ?? (await signIn(subscription)));
  // A 401 means that the token has run out and nothing was done, so the request is safe to repeat.
  return read(answer.status === 401 ? await attempt(await signIn(subscription)) : answer);
}

/**
 * @param {string} method
 * @param {string} url
 * @param {object} [body]
 * @param {string} [token]
 * @returns {Promise<Response>}
 */
function send(method, url, body, token) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  return fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => {
    // A browser does not tell a page which of the two it was.
    const { origin } = new URL(url, location.href);
    const hint = token ? `, or its PUNCTUAL_CORS_ORIGINS lacks ${location.origin}` : "";
    throw new Error(`${origin} does not answer${hint}`);
  });
}

/**
 * @param {Response} answer
 * @returns {Promise<any>}
 */
async function read(answer) {
  const body = await answer.json();
  if (!answer.ok) throw new Error(body.detail);
  return body;
}
