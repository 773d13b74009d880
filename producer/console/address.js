// The console's own addresses: `#/section/id?query`.

import { queryString } from "./api.js";

/** @import { Query } from "./api.js" */
/** @typedef {{section: string, id: string, query: URLSearchParams}} Address */
/** @typedef {Address & {signal: AbortSignal}} Visit `signal` ends when the page is left. */

/** @type {Map<string, string>} The list of each section as it was last seen, with its search and its page. */
const lists = new Map();

/** @param {string} section @param {Query} [query] @param {string} [id] @returns {string} */
export function link(section, query = {}, id = "") {
  return `#/${section}${id && `/${encodeURIComponent(id)}`}${queryString(query)}`;
}

/** @returns {Address} */
export function currentAddress() {
  const [, section = "", id = "", query] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)/) ?? [];
  // Unlike `decodeURIComponent`, this does not throw on a stray `%`.
  return { section, id: new URLSearchParams(`id=${id}`).get("id") ?? "", query: new URLSearchParams(query) };
}

/** Has the address say what a list shows, so that Back and a reload return to it. @param {Query} query */
export function rememberList(query) {
  const { section, id } = currentAddress();
  history.replaceState(null, "", link(section, query, id));
  if (!id) lists.set(section, location.hash);
}

/** @param {string} section @returns {string} */
export function lastList(section) {
  return lists.get(section) ?? link(section);
}
