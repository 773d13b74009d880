import { type Api, type CallOptions, data, init } from "../api.js";
import { type InboxEvent, type StreamOptions, streamInbox } from "../inbox-stream.js";
import type { InboxPage, Query } from "../models.js";
import { Paginator } from "../paging.js";
import type { Transport } from "../transport.js";
import { Resource } from "./resource.js";

export class Inbox extends Resource {
  readonly #transport: Transport;

  constructor(api: Api, transport: Transport) {
    super(api);
    this.#transport = transport;
  }

  /** Lists the items, newest first. Each page also has `unread` and `lastEventId`. */
  list(query: Query<"/api/inbox"> = {}, options?: CallOptions): Paginator<InboxPage> {
    return new Paginator(query.cursor, (cursor) =>
      data(this.api.GET("/api/inbox", init(options, undefined, { ...query, cursor }))),
    );
  }

  /** Gives each new item once, in order, over lost connections and expired tokens. */
  stream(options: StreamOptions = {}): AsyncGenerator<InboxEvent, void> {
    return streamInbox(this.#transport, options);
  }
}
