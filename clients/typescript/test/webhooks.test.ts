import assert from "node:assert/strict";
import type { IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { verifyWebhook, type WebhookPayload, WebhookVerificationError } from "@punctual/client/webhooks";
import { eventually, fixture } from "./support/fixture.js";
import { listen } from "./support/loopback.js";

const { newApp } = await fixture();

/** Has punctual send a webhook, and returns it as it came. */
async function receive(t: TestContext, { rotate = false } = {}) {
  const { app } = await newApp();
  const secret = (await app.api.GET("/api/app")).data?.webhookSecret ?? "";
  const newSecret = rotate ? (await app.api.POST("/api/app/rotate-secret")).data?.webhookSecret : undefined;
  const received: { body: Buffer; headers: IncomingHttpHeaders }[] = [];
  const to = await listen(t, async (request, response) => {
    received.push({ body: await buffer(request), headers: request.headers });
    response.end();
  });
  const sent = await app.notifications.create({
    to,
    content: "站起来",
    data: { order: 42 },
    key: "order-42",
    delay: "0s",
  });
  await eventually("the webhook comes", () => received.length > 0);
  assert.ok(received[0]);
  return { ...received[0], sent, secret, newSecret };
}

test("a webhook from punctual is verified, and has exactly the fields of its type", async (t) => {
  const { body, headers, sent, secret } = await receive(t);
  const expected: WebhookPayload<{ order: number }> = {
    ...{ id: sent.id, app: sent.app, triggerTime: sent.triggerTime, attempt: 1 },
    ...{ content: "站起来", data: { order: 42 }, key: "order-42" },
    ...{ owner: null, contact: null, title: null, group: null, scheduleId: null, eventId: null },
  };
  assert.deepEqual(verifyWebhook(secret, body, headers), expected);
  const fetchHeaders = new Headers(headers as Record<string, string>);
  assert.deepEqual(verifyWebhook(secret, body.toString(), fetchHeaders), expected);
  assert.deepEqual(verifyWebhook(secret, Uint8Array.from(body).buffer, fetchHeaders), expected);
});

test("a forged, unsigned or replayed webhook is refused", async (t) => {
  const { body, headers, secret } = await receive(t);
  const refused = (verify: () => unknown, words: RegExp) =>
    assert.throws(verify, (error) => error instanceof WebhookVerificationError && words.test(error.message));
  refused(() => verifyWebhook(secret, body.toString().replace('"order":42', '"order":43'), headers), /signature/);
  refused(() => verifyWebhook(`whsec_${btoa("the secret of another app")}`, body, headers), /signature/);
  refused(() => verifyWebhook(secret, body, { ...headers, "webhook-id": "another" }), /signature/);
  refused(() => verifyWebhook(secret, body, { ...headers, "webhook-signature": undefined }), /Missing/);
  const later = Date.now() + 10 * 60_000;
  t.mock.method(Date, "now", () => later);
  refused(() => verifyWebhook(secret, body, headers), /too old/);
});

test("both secrets verify during a rotation", async (t) => {
  const { body, headers, sent, secret, newSecret = "" } = await receive(t, { rotate: true });
  assert.notEqual(secret, newSecret);
  for (const each of [secret, newSecret]) assert.equal(verifyWebhook(each, body, headers).id, sent.id);
});

test("a parsed body and a missing secret are named as the receiver's own mistakes", () => {
  assert.throws(() => verifyWebhook("whsec_AAAA", {} as never, {}), {
    name: "TypeError",
    message: /raw text or bytes/,
  });
  assert.throws(() => verifyWebhook(undefined as never, "{}", {}), { name: "TypeError", message: /secret is missing/ });
});
