// Calls the public API. Addresses are relative, so the console also works behind a proxy's path prefix.

import { parseJson } from "./json.js";

/** @import { Problem } from "./contract.js" */
/** @typedef {Record<string, string | number | boolean | typeof EMPTY | null | undefined>} Query */
/** @typedef {{query?: Query, json?: object, file?: Blob, idempotencyKey?: string, signal?: AbortSignal}} Options */

const KEY = "punctual.key";
const READ_PATIENCE_MS = 20_000;

/** Stands for a query parameter that is sent although its value is empty. */
export const EMPTY = Symbol("empty");

/** The key lasts as long as the tab. */
export const session = {
  isAdmin: false,
  /** Called when the server does not know the key. */
  onRefused: () => {},
  /** @returns {string | null} */
  get key() {
    return sessionStorage.getItem(KEY);
  },
  set key(key) {
    if (key === null) sessionStorage.removeItem(KEY);
    else sessionStorage.setItem(KEY, key);
  },
};

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. @param {Partial<Problem>} problem @param {boolean} [isWrite] */
  constructor(status, problem, isWrite = false) {
    super(problem.detail);
    this.status = status;
    this.problem = problem;
    this.isWrite = isWrite;
  }
}

/** @param {{app: string}} thing @returns {string | null} What `?app=` must be to reach it. */
export function appOf({ app }) {
  return session.isAdmin ? app : null;
}

/** @param {Query} query @returns {string} With its `?`, and without empty values. */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const pairs = given.map(([name, value]) => [name, value === EMPTY ? "" : String(value)]);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/**
 * @param {string} method
 * @param {string[]} path The segments after `/api`. Each is escaped, so none can lead to another route.
 * @param {Options} [options]
 * @returns {Promise<{status: number, answer: any}>}
 */
export async function exchange(method, path, { query = {}, json, file, idempotencyKey, signal } = {}) {
  if (path.some((segment) => /^\.{0,2}$/.test(segment))) throw new ApiError(404, { code: "not_found" });
  const headers = new Headers();
  if (session.key) headers.set("Authorization", `Bearer ${session.key}`);
  if (json || file) headers.set("Content-Type", json ? "application/json" : "text/csv");
  if (idempotencyKey) headers.set("Idempotency-Key", idempotencyKey);
  // A write is never given up on: only its answer tells whether it happened.
  const limits = [signal ?? [], method === "GET" ? AbortSignal.timeout(READ_PATIENCE_MS) : []].flat();
  const request = { method, headers, body: json ? JSON.stringify(json) : file, signal: AbortSignal.any(limits) };
  const isWrite = method !== "GET" && !query.dryRun && path.at(-1) !== "preview";
  const address = `api/${path.map(encodeURIComponent).join("/")}${queryString(query)}`;
  const response = await fetch(address, request).catch(() => undefined);
  const answer = await response
    ?.text()
    .then(parseJson)
    .catch(() => undefined);
  // A success whose body was cut off is no answer either.
  if (!response || (response.ok && answer === undefined)) throw new ApiError(0, {}, isWrite);
  if (response.ok) return { status: response.status, answer };
  if (response.status === 401) session.onRefused();
  throw new ApiError(response.status, answer ?? {}, isWrite);
}

/** @param {string} method @param {string[]} path @param {Options} [options] @returns {Promise<any>} */
export async function call(method, path, options) {
  return (await exchange(method, path, options)).answer;
}

/** @param {unknown} error @returns {string | undefined} The `code` of the API's refusal, if it is one. */
export function codeOf(error) {
  return error instanceof ApiError ? error.problem.code : undefined;
}

/** @param {unknown} error @returns {boolean} Whether a write that ended so may have been carried out all the same. */
export function hidesOutcome(error) {
  return error instanceof ApiError && error.isWrite && [undefined, "database_unavailable"].includes(error.problem.code);
}

/** @param {unknown} error @returns {null} For `catch`, where a 404 only means that there is none. */
export function noneIfMissing(error) {
  if (codeOf(error) === "not_found") return null;
  throw error;
}
