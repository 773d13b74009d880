// This is an entry point of its own, so that a page's bundle does not carry the signature code.

import { Webhook } from "standardwebhooks";

export { WebhookVerificationError } from "standardwebhooks";

/** What punctual posts for a webhook, a check or an outcome callback. The OpenAPI document does not describe it. */
export interface WebhookPayload<Data = Record<string, unknown>> {
  /** The notification's id. It is the same on every attempt, so a receiver can drop a repeat. */
  id: string;
  app: string;
  /** A browser token chooses its own `key` and `data`, so check the owner before you act on them. */
  owner: string | null;
  contact: string | null;
  content: string;
  title: string | null;
  data: Data | null;
  /** What a digest has gathered. */
  items?: Record<string, unknown>[];
  key: string | null;
  group: string | null;
  scheduleId: string | null;
  eventId: string | null;
  triggerTime: string;
  /** It counts from 1. */
  attempt: number;
}

/** The headers of a `Request`, or those of Node.js and Express. */
export type WebhookHeaders = { get(name: string): string | null } | Record<string, string | string[] | undefined>;

/**
 * Returns the payload if `secret` signed it within the last five minutes, and else throws a `WebhookVerificationError`.
 * `body` must be the bytes as they came, since parsing and writing JSON again changes them.
 */
export function verifyWebhook<Data = Record<string, unknown>>(
  secret: string,
  body: string | Uint8Array | ArrayBuffer,
  headers: WebhookHeaders,
): WebhookPayload<Data> {
  if (typeof secret !== "string" || !secret) {
    throw new TypeError("the secret is missing; it is the `webhookSecret` that GET /api/app gives");
  }
  const raw = body instanceof ArrayBuffer ? new Uint8Array(body) : body;
  if (typeof raw !== "string" && !ArrayBuffer.isView(raw)) {
    throw new TypeError("the body must be the request's raw text or bytes; verify it before a JSON parser reads it");
  }
  return new Webhook(secret).verify(raw, signatureHeaders(headers)) as WebhookPayload<Data>;
}

function signatureHeaders(headers: WebhookHeaders): Record<string, string> {
  const entries =
    typeof headers.get === "function"
      ? ["webhook-id", "webhook-timestamp", "webhook-signature"].map((name) => [name, (headers as Headers).get(name)])
      : Object.entries(headers);
  return Object.fromEntries(entries.map(([name, value]) => [name, [value ?? []].flat().join(" ")]));
}
