// Joins openapi-fetch, which gives each route its types and builds its request, to the transport.

import createClient, { type Client } from "openapi-fetch";
import { newIdempotencyKey, repeatability } from "./idempotency.js";
import type { Reference } from "./models.js";
import type { paths } from "./schema.js";
import type { Transport } from "./transport.js";

export type Api = Client<paths>;

/** Whom a call acts for, and how it is cancelled. */
export interface CallOptions {
  signal?: AbortSignal | undefined;
  /** The owner to act for. */
  owner?: string | undefined;
  /** For the admin: the app to act in. */
  app?: string | undefined;
}

export interface WriteOptions extends CallOptions {
  /** Makes separate calls count as one request. Without it, each call has a key of its own. */
  idempotencyKey?: string | undefined;
  /** The user for whom a backend acts. It goes into `changedBy` and `cancelledBy`. */
  actor?: string | undefined;
}

export function createApi(transport: Transport): Api {
  const api = createClient<paths>({ baseUrl: transport.baseUrl, bodySerializer: serialize });
  api.use({
    // A middleware that returns a response takes the place of `fetch`.
    async onRequest({ request, schemaPath, params }) {
      checkPathParameters(schemaPath, params.path);
      const { method, url, signal } = request;
      const body = method === "GET" ? undefined : await request.arrayBuffer();
      const readBody = () => (body?.byteLength ? (JSON.parse(new TextDecoder().decode(body)) ?? {}) : {});
      const { needsKey, isSafe } = repeatability(method, schemaPath, new URL(url).searchParams, readBody);
      const headers = {
        ...(needsKey && { "idempotency-key": newIdempotencyKey() }),
        ...Object.fromEntries(request.headers),
      };
      return transport.send({ method, url, headers, body, signal }, isSafe);
    },
  });
  return api;
}

/** Text is the body as it is, since only a CSV import takes that. */
function serialize(body: unknown): string {
  if (typeof body === "string") return body;
  return JSON.stringify(body, function (this: Record<string, unknown>, name, value) {
    // JSON writes an invalid date as null, which a PATCH would take for the wish to clear the field.
    if (value === null && this[name] instanceof Date) throw new TypeError(`${name} is an invalid Date`);
    return value;
  });
}

/** A URL cannot hold these values as a segment, so the request would reach another route. */
function checkPathParameters(route: string, values: Record<string, unknown> = {}): void {
  for (const [, name = ""] of route.matchAll(/\{(\w+)\}/g)) {
    const value = values[name];
    if (value == null || value === "" || value === "." || value === "..") {
      throw new TypeError(`the ${name} in ${route} cannot be ${JSON.stringify(value)}`);
    }
  }
}

/** Writes a call's options, and its route's own parameters, as openapi-fetch takes them. */
export function init<Path = undefined, Query extends object = object>(
  options: WriteOptions = {},
  path?: Path,
  query?: Query,
) {
  const { signal, owner, app, idempotencyKey, actor } = options;
  return {
    params: { path: path as Path, query: { owner, app, ...(query as Query) } },
    headers: { "idempotency-key": idempotencyKey, actor },
    signal,
  };
}

/** The transport throws for every failure, so a call that returns has its data. */
export async function data<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

export function isKey(which: Reference): which is { key: string } {
  return typeof which === "object" && which !== null;
}
