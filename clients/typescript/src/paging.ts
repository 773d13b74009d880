export interface Page<Item> {
  items: Item[];
  next?: string | null;
}

/**
 * A list that is read from the server as far as it is used. `for await` gives each item, over all pages.
 * Each loop starts from the beginning again.
 */
export class Paginator<P extends Page<unknown>> implements AsyncIterable<P["items"][number]> {
  readonly #read: (cursor: string | undefined) => Promise<P>;
  readonly #start: string | undefined;

  constructor(start: string | null | undefined, read: (cursor: string | undefined) => Promise<P>) {
    this.#start = start ?? undefined;
    this.#read = read;
  }

  firstPage(): Promise<P> {
    return this.#read(this.#start);
  }

  /** A page before the last can be short or empty, so only `next` tells where the list ends. */
  async *pages(): AsyncGenerator<P, void> {
    let page = await this.firstPage();
    yield page;
    while (page.next) {
      page = await this.#read(page.next);
      yield page;
    }
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<P["items"][number], void> {
    for await (const page of this.pages()) yield* page.items as Awaited<P["items"][number]>[];
  }

  async toArray(): Promise<P["items"][number][]> {
    const all = [];
    for await (const item of this) all.push(item);
    return all;
  }
}
