// Carries a request to punctual: with its credential, within a time limit, and again if that is safe.

import { abortable, onAbort, sleep } from "./abort.js";
import { Credential, type TokenSource } from "./credential.js";
import { errorOfResponse, networkError, PunctualError } from "./error.js";
import { backoffMs, isOutcomeUnknown, isTemporaryRefusal, LONGEST_RETRY_AFTER_MS } from "./retry.js";

export interface TransportOptions {
  /** Where punctual is, such as `https://punctual.example.com`. It may end in a proxy's path prefix. */
  url: string | URL;
  /** An app's key or a browser token. A function is called for the first request, and again after a 401. */
  token?: TokenSource | undefined;
  /** How often a call is tried again after its first try. Default: 3. */
  maxRetries?: number | undefined;
  /** The time limit of one try. Default: 60,000, since the server may keep a costly request waiting for 30 s. */
  timeoutMs?: number | undefined;
  /** Takes the place of the global `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface Outgoing {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: ArrayBuffer | undefined;
  signal?: AbortSignal | undefined;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Transport {
  /** It has no slash at its end. */
  readonly baseUrl: string;
  readonly #credential: Credential;
  readonly #maxRetries: number;
  readonly #timeoutMs: number;
  readonly #fetch: TransportOptions["fetch"];

  constructor({ url, token, maxRetries = 3, timeoutMs = 60_000, fetch }: TransportOptions) {
    if (!Number.isInteger(maxRetries) || maxRetries < 0) {
      throw new RangeError(`\`maxRetries\` must be a whole number from 0, and is ${maxRetries}`);
    }
    if (!(timeoutMs > 0)) throw new RangeError(`\`timeoutMs\` must be above 0, and is ${timeoutMs}`);
    this.baseUrl = readBaseUrl(url);
    this.#credential = new Credential(token);
    this.#maxRetries = maxRetries;
    this.#timeoutMs = Math.min(timeoutMs, LONGEST_TIMER_MS);
    this.#fetch = fetch;
  }

  /** Returns a success, and throws a `PunctualError` for any other end. */
  async send(request: Outgoing, isSafeToRepeat: boolean): Promise<Response> {
    for (let retries = 0; ; retries++) {
      try {
        return await this.sendOnce(request);
      } catch (error) {
        if (!(error instanceof PunctualError)) throw error;
        error.idempotencyKey = request.headers["idempotency-key"];
        const mayRetry = isTemporaryRefusal(error) || (isSafeToRepeat && isOutcomeUnknown(error));
        const isWaitTooLong = (error.retryAfterMs ?? 0) > LONGEST_RETRY_AFTER_MS;
        if (!mayRetry || isWaitTooLong || retries === this.#maxRetries) throw error;
        await sleep(backoffMs(retries, error.retryAfterMs), request.signal);
      }
    }
  }

  /** Makes no retry, apart from one with a new token after a 401. That is always safe, since a 401 does nothing. */
  async sendOnce(request: Outgoing, mayRenew = this.#credential.isRenewable): Promise<Response> {
    const pending = this.#credential.current();
    const token = await abortable(pending, request.signal);
    try {
      return await this.#exchange(request, token);
    } catch (error) {
      if (!(mayRenew && error instanceof PunctualError && error.status === 401)) throw error;
      this.#credential.discard(pending);
      return this.sendOnce(request, false);
    }
  }

  async #exchange({ url, signal, ...request }: Outgoing, token: string | undefined): Promise<Response> {
    const connection = new AbortController();
    const stopListening = onAbort(signal, () => connection.abort(signal?.reason));
    const timer = setTimeout(() => {
      const message = `punctual does not answer at ${this.baseUrl} within ${this.#timeoutMs} ms`;
      connection.abort(new PunctualError("timeout", message));
    }, this.#timeoutMs);
    let isStreaming = false;
    try {
      const headers = { ...(token && { authorization: `Bearer ${token}` }), ...request.headers };
      // Following a redirect could turn a POST into a GET, whose answer would pass for a success.
      const init: RequestInit = { ...request, headers, redirect: "manual", signal: connection.signal };
      const response = await (this.#fetch ?? fetch)(url, init);
      const type = response.headers.get("content-type") ?? "";
      isStreaming = response.ok && /^text\/(event-stream|csv)/.test(type);
      if (isStreaming || response.status === 204) return response;
      if (!response.ok || !type.startsWith("application/json")) throw await errorOfResponse(response, this.baseUrl);
      // The body is read here, so that one which is cut short or stalls counts as a lost answer.
      return new Response(await response.arrayBuffer(), response);
    } catch (error) {
      if (connection.signal.aborted) throw connection.signal.reason;
      throw error instanceof PunctualError ? error : networkError(error, this.baseUrl);
    } finally {
      clearTimeout(timer);
      // The caller's signal must still be able to close a body that is being read.
      if (!isStreaming) stopListening();
    }
  }
}

function readBaseUrl(url: string | URL): string {
  const text = String(url);
  if (!/^https?:\/\/[^/?#@\s]+(\/[^?#]*)?$/i.test(text)) {
    const shown = text.replace(/[^/]*@/, "…@");
    throw new TypeError(`\`url\` must be punctual's address, like "http://127.0.0.1:8080", and is "${shown}"`);
  }
  return new URL(text).href.replace(/\/+$/, "");
}
