/** An app's key, the admin key, a browser token, or a function that gets a new token. */
export type TokenSource = string | (() => string | Promise<string>);

/** Keeps one token for all of a client's calls, so that many which are refused together ask for only one new token. */
export class Credential {
  readonly #source: TokenSource | undefined;
  #current: Promise<string | undefined> | undefined;

  constructor(source: TokenSource | undefined) {
    // An empty variable, like a missing one, means a server that needs no key.
    this.#source = typeof source === "function" ? source : source ? checked(source) : undefined;
  }

  get isRenewable(): boolean {
    return typeof this.#source === "function";
  }

  current(): Promise<string | undefined> {
    if (!this.#current) {
      const token = this.#read();
      this.#current = token;
      // A failure is not kept, so the next call asks again.
      token.catch(() => this.discard(token));
    }
    return this.#current;
  }

  /** Forgets a result of `current`, unless another call has already replaced it. */
  discard(token: Promise<string | undefined>): void {
    if (this.#current === token) this.#current = undefined;
  }

  async #read(): Promise<string | undefined> {
    return typeof this.#source === "function" ? checked(await this.#source()) : this.#source;
  }
}

/** The error of `fetch` for a bad header would quote the secret, and would pass for a network error. */
function checked(token: unknown): string {
  if (typeof token !== "string" || !/^[ -~]+$/.test(token.trim())) {
    throw new TypeError("`token` must be, or return, a key or a token as one line of ASCII text");
  }
  return token.trim();
}
