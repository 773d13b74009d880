// Follows an inbox over as many connections as it takes. `EventSource` would, but it cannot send a token.

import { createParser, type EventSourceMessage } from "eventsource-parser";
import { onAbort, sleep } from "./abort.js";
import type { CallOptions } from "./api.js";
import { networkError, PunctualError } from "./error.js";
import type { InboxItem } from "./models.js";
import { backoffMs, isOutcomeUnknown, isTemporaryRefusal } from "./retry.js";
import type { Transport } from "./transport.js";

export interface StreamOptions extends CallOptions {
  /** Whose inbox it is. A browser token implies its own. */
  contact?: string | undefined;
  /** The `lastEventId` of an inbox's page or of an event. Without it, the stream brings what comes after it opens. */
  lastEventId?: string | undefined;
  /** A connection that is silent for this long is replaced. Default: 45,000, which is three of the server's heartbeats. */
  idleTimeoutMs?: number | undefined;
  /** Is called each time that a connection opens. */
  onOpen?: (() => void) | undefined;
  /** Is called for each failure after which the stream tries again. */
  onError?: ((error: unknown) => void) | undefined;
}

export interface InboxEvent {
  item: InboxItem;
  /** Resumes a later stream after this item. */
  lastEventId: string;
}

/** Ends when the signal is aborted or the loop is left. It throws only for a refusal that waiting cannot mend. */
export async function* streamInbox(transport: Transport, options: StreamOptions): AsyncGenerator<InboxEvent, void> {
  const { signal, onOpen, onError, idleTimeoutMs = 45_000 } = options;
  let { lastEventId } = options;
  let failures = 0;
  while (!signal?.aborted) {
    const connection = new AbortController();
    const stopListening = onAbort(signal, () => connection.abort());
    const get = (path: string, headers: Record<string, string>, limit?: string) =>
      transport.sendOnce({
        method: "GET",
        url: urlOf(transport, path, options, limit),
        headers,
        signal: connection.signal,
      });
    let retryAfterMs: number | undefined;
    try {
      // The server tells a new stream's position in a block with no data, which is no event to the parser.
      // So the position is read from the list first, or a connection that ends before its first item would leave a gap.
      lastEventId ||= (await (await get("/api/inbox", {}, "1")).json()).lastEventId as string;
      const response = await get("/api/inbox/stream", { "last-event-id": lastEventId });
      failures = 0;
      onOpen?.();
      for await (const { id, data } of readEvents(response, connection, idleTimeoutMs, transport.baseUrl)) {
        if (signal?.aborted) return;
        lastEventId = id ?? lastEventId;
        yield { item: JSON.parse(data), lastEventId };
      }
    } catch (error) {
      if (signal?.aborted) return;
      if (error instanceof PunctualError) {
        if (!isTemporaryRefusal(error) && !isOutcomeUnknown(error) && error.status !== 500) throw error;
        retryAfterMs = error.retryAfterMs;
      }
      onError?.(error);
    } finally {
      stopListening();
      connection.abort();
    }
    // An abort cuts the wait short, and then ends the loop.
    await sleep(backoffMs(failures++, retryAfterMs), signal).catch(() => {});
  }
}

function urlOf(transport: Transport, path: string, { contact, owner, app }: StreamOptions, limit?: string): string {
  const url = new URL(transport.baseUrl + path);
  for (const [name, value] of Object.entries({ contact, owner, app, limit })) {
    if (value !== undefined) url.searchParams.set(name, value);
  }
  return url.href;
}

/** The idle timer runs only during a read, so a caller that is slow with an item does not lose its connection. */
async function* readEvents(response: Response, connection: AbortController, idleTimeoutMs: number, origin: string) {
  if (!response.body) return;
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const silence = new PunctualError("timeout", `punctual's stream at ${origin} was silent for ${idleTimeoutMs} ms`);
  for (;;) {
    const timer = setTimeout(() => connection.abort(silence), idleTimeoutMs);
    const chunk = await reader
      .read()
      .catch((error) => Promise.reject(connection.signal.reason ?? networkError(error, origin)))
      .finally(() => clearTimeout(timer));
    if (chunk.done) return;
    parser.feed(decoder.decode(chunk.value, { stream: true }));
    yield* events.splice(0);
  }
}
