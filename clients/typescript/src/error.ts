import type { components } from "./schema.js";

type Problem = components["schemas"]["Problem"];

interface Details extends Partial<Pick<Problem, "status" | "field" | "errors">> {
  retryAfterMs?: number | undefined;
  cause?: unknown;
}

/** A call that punctual refused, or that got no answer from it. */
export class PunctualError extends Error {
  override readonly name = "PunctualError";
  /** The API's code for the cause, or the client's own `network_error`, `timeout` or `unexpected_response`. */
  readonly code: string;
  /** The HTTP status, if there was an answer. */
  readonly status: number | undefined;
  /** The field or parameter at fault. */
  readonly field: string | undefined;
  /** The first bad items of a batch or an import. */
  readonly errors: NonNullable<Problem["errors"]>;
  /** How long the answer's `Retry-After` asks the caller to wait. */
  readonly retryAfterMs: number | undefined;
  /** The key that the request carried. Give it to a later call with the same body to repeat that request safely. */
  idempotencyKey: string | undefined;

  constructor(code: string, message: string, details: Details = {}) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.status = details.status;
    this.field = details.field ?? undefined;
    this.errors = details.errors ?? [];
    this.retryAfterMs = details.retryAfterMs;
  }
}

/** Reads an answer that is no success. It may come from a proxy, or from another server at a mistaken URL. */
export async function errorOfResponse(response: Response, origin: string): Promise<PunctualError> {
  const { status, headers } = response;
  const retryAfterMs = readRetryAfter(headers.get("retry-after"));
  const text = await response.text();
  const problem = readProblem(text);
  if (problem) return new PunctualError(problem.code, problem.detail, { ...problem, status, retryAfterMs });

  // A browser hides the status and the target of a redirect.
  const isRedirect = response.type === "opaqueredirect" || headers.has("location");
  const message = isRedirect
    ? `${origin} redirects to ${headers.get("location") ?? "another address"}; give punctual's final address as \`url\``
    : `${origin} answered ${status}, but not as punctual does: ${JSON.stringify(text.slice(0, 200))}`;
  return new PunctualError("unexpected_response", message, { status, retryAfterMs });
}

export function networkError(cause: unknown, origin: string): PunctualError {
  // Node.js nests the real cause in that of `fetch`. A browser does not tell a page whether CORS was the cause.
  const inner = cause instanceof Error && cause.cause instanceof Error ? cause.cause : cause;
  const hint =
    typeof location === "undefined"
      ? `: ${inner instanceof Error ? inner.message || ("code" in inner && inner.code) || inner.name : inner}`
      : `, or its PUNCTUAL_CORS_ORIGINS lacks ${location.origin}`;
  return new PunctualError("network_error", `punctual does not answer at ${origin}${hint}`, { cause });
}

function readProblem(text: string): Problem | undefined {
  try {
    const body = JSON.parse(text);
    return typeof body.code === "string" && typeof body.detail === "string" ? body : undefined;
  } catch {
    return undefined;
  }
}

/** punctual writes the header in seconds, and a proxy may write it as a date. */
function readRetryAfter(header: string | null): number | undefined {
  if (header === null) return undefined;
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
