import assert from "node:assert/strict";
import { test } from "node:test";
import { Punctual, PunctualError } from "@punctual/client";
import { fixture } from "./support/fixture.js";
import { listen } from "./support/loopback.js";

const { url, newApp } = await fixture();

test("a refusal has the API's code, field and words", async () => {
  const { app } = await newApp();
  const expected = { name: "PunctualError", status: 400, code: "invalid_field", field: "delay", message: /^delay: / };
  await assert.rejects(app.notifications.create({ content: "Soon", delay: "soonish" }), expected);
  await assert.rejects(app.api.GET("/api/status"), { status: 403, code: "forbidden" });
  await assert.rejects(new Punctual({ url }).notifications.get("x"), { status: 401, code: "no_key" });

  const batch = { notifications: [{ content: "Good", delay: "1h" }, { content: "No time" }] };
  const error = await app.notifications.createBatch(batch).catch((error) => error);
  assert.ok(error instanceof PunctualError);
  assert.deepEqual([error.code, error.errors.map(({ index }) => index)], ["invalid_items", [1]]);
});

test("an answer that is not punctual's is never taken for a success", async (t) => {
  const page = await listen(t, (_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end("<h1>Shop"),
  );
  const moved = await listen(t, (request, response) => response.writeHead(301, { location: url + request.url }).end());
  const create = (url: string) => new Punctual({ url }).notifications.create({ content: "Hi", delay: "1h" });
  await assert.rejects(create(page), { code: "unexpected_response", message: /answered 200.*<h1>Shop/ });
  await assert.rejects(create(moved), { code: "unexpected_response", message: /redirects to http/ });
});

test("a network error names the address and the cause", async (t) => {
  const rude = await listen(t, (request) => request.socket.resetAndDestroy());
  const call = new Punctual({ url: rude, maxRetries: 0 }).notifications.get("x");
  await assert.rejects(call, { code: "network_error", message: new RegExp(`at ${rude}: .*ECONNRESET`) });
});

test("a mistake in the arguments is refused by name, before any request", async () => {
  for (const wrong of ["localhost:8080", "", "/api", `${url}?key=1`]) {
    assert.throws(() => new Punctual({ url: wrong }), /`url` must be punctual's address/);
  }
  assert.throws(() => new Punctual({ url: "http://ann:secret@127.0.0.1" }), /is "http:\/\/…@127.0.0.1"/);
  assert.throws(() => new Punctual({ url, maxRetries: -1 }), /maxRetries/);
  assert.throws(() => new Punctual({ url, timeoutMs: Number.NaN }), /timeoutMs/);

  const fetch = () => assert.fail("a request was made");
  const { notifications } = new Punctual({ url, fetch });
  for (const key of ["", ".", ".."]) await assert.rejects(notifications.cancel({ key }), /the key in .* cannot be/);
  await assert.rejects(notifications.get(undefined as never), /the id in .* cannot be undefined/);
  await assert.rejects(notifications.update("x", { triggerTime: new Date("soon") }), /triggerTime is an invalid Date/);
  await assert.rejects(new Punctual({ url, fetch, token: () => "" }).notifications.get("x"), /`token` must be/);
  assert.throws(() => new Punctual({ url, token: "pk_a\nb" }), /`token` must be/);
});
