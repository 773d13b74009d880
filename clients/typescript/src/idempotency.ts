// Makes a request safe to repeat where the API allows it, and tells where it does not.

export interface Repeatability {
  /** Whether the request must carry an `Idempotency-Key`, which the client makes up if the caller gave none. */
  needsKey: boolean;
  /** Whether a repeat does no more than the first request did. */
  isSafe: boolean;
}

const SAFE: Repeatability = { needsKey: false, isSafe: true };
const SAFE_WITH_KEY: Repeatability = { needsKey: true, isSafe: true };
const UNSAFE: Repeatability = { needsKey: false, isSafe: false };

/** These store nothing, so a key would only make the server keep their answers. */
const READ_ONLY_POSTS = new Set(["/api/tokens", "/api/schedules/preview", "/api/templates/{name}/preview"]);

interface Fields {
  key?: unknown;
  onConflict?: unknown;
  notifications?: unknown;
}

/** `route` is a path as the OpenAPI document writes it. The body is read only for the routes where it matters. */
export function repeatability(
  method: string,
  route: string,
  query: URLSearchParams,
  read: () => Fields,
): Repeatability {
  switch (`${method} ${route}`) {
    case "POST /api/notifications":
    case "POST /api/schedules":
      // Here the header is another way to give `key`, and the server refuses two that differ.
      return read().key == null ? SAFE_WITH_KEY : SAFE;
    case "POST /api/notifications/batch": {
      const { onConflict, notifications } = read();
      const allHaveKeys = Array.isArray(notifications) && notifications.every((item) => item?.key != null);
      return ofBulk(query.get("onConflict") ?? onConflict, allHaveKeys);
    }
    case "POST /api/notifications/import":
      // A file's rows may have keys of their own, and the client does not read CSV.
      return ofBulk(query.get("onConflict"), false);
    case "PUT /api/notifications/by-key/{key}":
      // Without the header, a repeat that comes late could ask for a second send.
      return SAFE_WITH_KEY;
  }
  // A PATCH takes no key, and a repeat would count its `delay` from a later moment.
  if (method === "PATCH") return UNSAFE;
  return method === "POST" && !READ_ONLY_POSTS.has(route) ? SAFE_WITH_KEY : SAFE;
}

function ofBulk(onConflict: unknown, allHaveKeys: boolean): Repeatability {
  switch (String(onConflict).toLowerCase()) {
    case "skip":
      // The server refuses the header with `skip`, so only the items' own keys can tell a repeat.
      return allHaveKeys ? SAFE : UNSAFE;
    case "replace":
      // A repeat could send an item with a `delay` again, if the first has gone out meanwhile.
      return UNSAFE;
    default:
      return allHaveKeys ? SAFE : SAFE_WITH_KEY;
  }
}

/** `crypto.randomUUID` would be shorter, but a page that is not served over HTTPS lacks it. */
export function newIdempotencyKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
