import assert from "node:assert/strict";
import { describe, type TestContext, test } from "node:test";
import { Punctual, PunctualError, type PunctualOptions } from "@punctual/client";
import { eventually, fixture } from "./support/fixture.js";
import { cutBody, type Fault, loseAnswer, neverAnswer, refuse, startProxy } from "./support/proxy.js";

const { url, newApp } = await fixture();
const LATER = { content: "Later", delay: "1h" };

/** `flaky` meets the faults, and `app` sees what really happened. */
async function behindProxy(t: TestContext, faults: Fault[], options: Partial<PunctualOptions> = {}) {
  const { app, token } = await newApp();
  const proxy = await startProxy(t, url, ...faults);
  const flaky = new Punctual({ url: proxy.url, token, ...options });
  const keys = () => proxy.requests.map(({ headers }) => headers["idempotency-key"]);
  const storedIds = async () => (await app.notifications.list().toArray()).map(({ id }) => id);
  return { app, flaky, proxy, keys, storedIds };
}

describe("retries", { concurrency: true }, () => {
  test("lost answers followed by retries make one notification, and the next call makes another", async (t) => {
    const { flaky, keys, storedIds } = await behindProxy(t, [loseAnswer, cutBody]);
    const first = await flaky.notifications.create(LATER);
    assert.deepEqual(await storedIds(), [first.id]);
    assert.deepEqual(keys(), [first.key, first.key, first.key]);

    const second = await flaky.notifications.create(LATER);
    assert.deepEqual(await storedIds(), [first.id, second.id]);
  });

  test("a notification's own key stands in for the header", async (t) => {
    const { flaky, keys, storedIds } = await behindProxy(t, [loseAnswer]);
    const made = await flaky.notifications.create({ ...LATER, key: "order-42" });
    assert.deepEqual([made.key, await storedIds(), keys()], ["order-42", [made.id], [undefined, undefined]]);
  });

  test("a digest gathers a repeated item once", async (t) => {
    const { app, flaky } = await behindProxy(t, [loseAnswer]);
    await app.templates.put("news", { content: "{{ items | length }} new" });
    const { id } = await flaky.notifications.create({
      template: "news",
      digest: "daily",
      contact: "ann",
      channel: "inbox",
      data: { post: 1 },
      delay: "1h",
    });
    assert.equal((await app.notifications.get(id)).items?.length, 1);
  });

  test("a batch, a schedule and a shift each take effect once", async (t) => {
    const { app, flaky, proxy, storedIds } = await behindProxy(t, [loseAnswer]);
    const defaults = { triggerTime: "2077-03-01T09:00:00Z", group: "sale" };
    const { ids } = await flaky.notifications.createBatch({
      defaults,
      notifications: [{ content: "a" }, { content: "b", key: "b" }],
    });
    assert.deepEqual((await storedIds()).sort(), ids.toSorted());

    proxy.faults.push(loseAnswer);
    await flaky.groups.shift("sale", "1h");
    assert.equal((await app.notifications.get({ key: "b" })).triggerTime, "2077-03-01T10:00:00.000Z");

    proxy.faults.push(loseAnswer);
    await flaky.schedules.create({ content: "Report", every: "1d" });
    assert.equal((await app.schedules.list().toArray()).length, 1);
    assert.equal(proxy.requests.length, 6);
  });

  test("a batch that skips conflicts is repeated only if each item has a key", async (t) => {
    const { flaky, proxy, storedIds } = await behindProxy(t, [loseAnswer]);
    await flaky.notifications.createBatch({ onConflict: "skip", notifications: [{ ...LATER, key: "a" }] });
    assert.deepEqual([(await storedIds()).length, proxy.requests.length], [1, 2]);

    proxy.faults.push(loseAnswer);
    await assert.rejects(flaky.notifications.createBatch({ onConflict: "skip", notifications: [LATER] }), {
      code: "network_error",
    });
    assert.deepEqual([(await storedIds()).length, proxy.requests.length], [2, 3]);
  });

  test("a batch that replaces is not repeated", async (t) => {
    const { flaky, proxy } = await behindProxy(t, [loseAnswer]);
    const batch = flaky.notifications.createBatch({ onConflict: "replace", notifications: [{ ...LATER, key: "a" }] });
    await assert.rejects(batch, { code: "network_error" });
    assert.equal(proxy.requests.length, 1);
  });

  test("a put keeps one key over its tries", async (t) => {
    const { flaky, keys, storedIds } = await behindProxy(t, [loseAnswer]);
    const made = await flaky.notifications.put("bell", { content: "Now", delay: "0s" });
    assert.ok(keys()[0]);
    assert.deepEqual([keys(), await storedIds()], [[keys()[0], keys()[0]], [made.id]]);
  });

  test("a change is repeated after a refusal, but not when it may have been made", async (t) => {
    const faults = [loseAnswer, refuse(503, "database_unavailable"), refuse(503, "overloaded")];
    const { app, flaky, proxy } = await behindProxy(t, faults);
    const { id } = await app.notifications.create(LATER);
    await assert.rejects(flaky.notifications.update(id, { delay: "2h" }), { code: "network_error", status: undefined });
    await assert.rejects(flaky.notifications.update(id, { delay: "2h" }), {
      code: "database_unavailable",
      status: 503,
    });
    assert.equal(proxy.requests.length, 2);
    assert.equal((await flaky.notifications.update(id, { content: "New" })).content, "New");
    assert.equal(proxy.requests.length, 4);
  });

  test("a retry waits for Retry-After", async (t) => {
    const { flaky, proxy } = await behindProxy(t, [refuse(429, "rate_limited", { "retry-after": "1" })]);
    await flaky.notifications.create(LATER);
    const [first = 0, second = 0] = proxy.requests.map(({ time }) => time);
    assert.ok(second - first >= 1000, `it came after ${second - first} ms`);
  });

  test("what waiting would not mend soon is thrown at once", async (t) => {
    const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
    const faults = [
      refuse(429, "quota_exceeded"),
      refuse(429, "rate_limited", { "retry-after": "3600" }),
      refuse(503, "overloaded", { "retry-after": inAnHour }),
      refuse(500, "internal"),
    ];
    const { flaky, proxy } = await behindProxy(t, faults);
    for (const error of [
      { code: "quota_exceeded" },
      { retryAfterMs: 3_600_000 },
      { code: "overloaded" },
      { status: 500 },
    ]) {
      await assert.rejects(flaky.notifications.create(LATER), error);
    }
    assert.equal(proxy.requests.length, 4);
  });

  test("the error after the last retry has the key with which to go on later", async (t) => {
    const { app, flaky, proxy, storedIds } = await behindProxy(t, [loseAnswer, loseAnswer], { maxRetries: 1 });
    const error = await flaky.notifications.create(LATER).catch((error) => error);
    assert.ok(error instanceof PunctualError);
    assert.equal(proxy.requests.length, 2);
    const made = await app.notifications.create(LATER, { idempotencyKey: error.idempotencyKey });
    assert.deepEqual(await storedIds(), [made.id]);
  });

  test("a try that gets no answer times out, and is repeated", async (t) => {
    // Tries are counted at the client, since on a busy machine one can time out before it reaches the proxy.
    const fetch = t.mock.fn(globalThis.fetch);
    const { flaky } = await behindProxy(t, [neverAnswer, neverAnswer], { timeoutMs: 200, maxRetries: 1, fetch });
    await assert.rejects(flaky.notifications.create(LATER), { code: "timeout", message: /within 200 ms/ });
    assert.equal(fetch.mock.callCount(), 2);
  });

  test("an abort ends a try, and the wait for the next", async (t) => {
    for (const fault of [neverAnswer, refuse(429, "rate_limited", { "retry-after": "59" })]) {
      const { flaky, proxy } = await behindProxy(t, [fault]);
      const caller = new AbortController();
      const call = flaky.notifications.create(LATER, { signal: caller.signal });
      await eventually("the request has come", () => proxy.requests.length === 1);
      caller.abort(new Error("no longer needed"));
      await assert.rejects(call, { message: "no longer needed" });
      assert.equal(proxy.requests.length, 1);
    }
  });
});
