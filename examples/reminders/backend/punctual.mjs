// Calls punctual with the app's key, which never reaches a browser.

const { API_URL = "http://127.0.0.1:8080", API_KEY } = process.env;

export const API = new URL(API_URL).origin;

/**
 * A refusal is thrown, in punctual's own words and with its `status`.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function punctual(method, path, body) {
  const answer = await fetch(`${API}/api${path}`, {
    method,
    headers: { "content-type": "application/json", ...(API_KEY && { authorization: `Bearer ${API_KEY}` }) },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(10_000),
  }).catch(() => {
    throw new Error(`punctual does not answer at ${API}; start it, or set API_URL`);
  });
  const result = /** @type {{detail?: string}} */ (await answer.json());
  if (!answer.ok) throw Object.assign(new Error(`punctual refused: ${result.detail}`), { status: answer.status });
  return result;
}
