// What each part of the page needs to find its elements and to show its failures.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Shows whatever goes wrong in `work`, in the API's own words.
 * @param {HTMLElement} notice
 * @param {() => Promise<unknown>} work
 * @returns {Promise<void>}
 */
export async function reporting(notice, work) {
  try {
    await work();
    notice.textContent = "";
  } catch (error) {
    report(notice, error);
  }
}

/**
 * @param {HTMLElement} notice
 * @param {unknown} error
 * @returns {void}
 */
export function report(notice, error) {
  notice.textContent = error instanceof Error ? error.message : String(error);
}
