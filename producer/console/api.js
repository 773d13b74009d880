// Calls the public API. Addresses are relative, so the console also works behind a proxy's path prefix.

import { t } from "./text/index.js";

/** @import { Problem } from "./contract.js" */
/** @typedef {Record<string, string | number | boolean | typeof EMPTY | null | undefined>} Query */
/** @typedef {{query?: Query, json?: object, file?: Blob, signal?: AbortSignal}} Options */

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
  /** @param {number} status 0 if no answer came. @param {Problem} problem */
  constructor(status, problem) {
    super(problem.detail ?? t("error.status", { status: String(status) }));
    this.status = status;
    this.problem = problem;
  }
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
 * @returns {Promise<any>}
 */
export async function call(method, path, { query = {}, json, file, signal } = {}) {
  if (path.some((segment) => /^\.{0,2}$/.test(segment))) throw new ApiError(404, {});
  const headers = new Headers();
  if (session.key) headers.set("Authorization", `Bearer ${session.key}`);
  if (json || file) headers.set("Content-Type", json ? "application/json" : "text/csv");
  // A write is never given up on: only its answer tells whether it happened.
  const limits = [signal ?? [], method === "GET" ? AbortSignal.timeout(READ_PATIENCE_MS) : []].flat();
  const request = { method, headers, body: json ? JSON.stringify(json) : file, signal: AbortSignal.any(limits) };
  const response = await fetch(`api/${path.map(encodeURIComponent).join("/")}${queryString(query)}`, request).catch(
    () => {
      throw new ApiError(0, { detail: t(method === "GET" ? "error.unreachable" : "error.unanswered") });
    },
  );
  const answer = await response.json().catch(() => undefined);
  if (response.ok && (answer !== undefined || response.status === 204)) return answer;
  if (response.status === 401) session.onRefused();
  if (method === "GET" && answer?.code === "database_unavailable") answer.detail = t("error.noDatabase");
  throw new ApiError(response.status, answer ?? {});
}

/** @param {unknown} error @returns {null} For `catch`, where a 404 or a 400 only means that nothing matches. */
export function noneIfMissing(error) {
  if (error instanceof ApiError && [400, 404].includes(error.status)) return null;
  throw error;
}

/** @param {unknown} error @returns {string} */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}
