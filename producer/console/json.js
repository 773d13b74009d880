// Reads JSON without rounding its numbers, so that editing a notification's data keeps a 19-digit order number.

/** @param {string} text @returns {any} A number that JavaScript cannot hold is kept as it was written. */
export function parseJson(text) {
  // The browsers that give a reviver the source also have `JSON.rawJSON`. TypeScript knows of neither yet.
  const json = /** @type {any} */ (JSON);
  /** @param {string} _ @param {unknown} value @param {{source?: string}} [context] @returns {unknown} */
  const keepDigits = (_, value, { source } = {}) =>
    typeof value === "number" && source && source !== String(value) ? json.rawJSON(source) : value;
  return json.parse(text, keepDigits);
}

/** @param {unknown} value @returns {string} Indented, and empty for null. */
export function showJson(value) {
  return value == null ? "" : JSON.stringify(value, null, 2);
}
