import assert from "node:assert/strict";
import { test } from "node:test";
import { Punctual } from "@punctual/client";
import { fixture } from "./support/fixture.js";
import { loseAnswer, startProxy } from "./support/proxy.js";

const DAY_MS = 86_400_000;
const { url, newApp } = await fixture(["--sandbox"]);

test("what comes due in an advance is listed as sent, until the list is cleared", async () => {
  const { notifications, sandbox } = (await newApp()).app;
  const { id, triggerTime } = await notifications.create({ content: "Renew", data: { plan: "pro" }, delay: "7d" });
  await sandbox.advance({ by: "6d" });
  assert.deepEqual(await sandbox.sent(), []);

  assert.deepEqual(await sandbox.advance({ to: new Date(triggerTime) }), { now: triggerTime });
  const sent = (await sandbox.sent()).map(({ id, content, data }) => ({ id, content, data }));
  assert.deepEqual(sent, [{ id, content: "Renew", data: { plan: "pro" } }]);

  await sandbox.clearSent();
  assert.deepEqual(await sandbox.sent(), []);
});

test("an advance whose answer is lost moves the clock once", async (t) => {
  const { app, token } = await newApp();
  const now = async () => Date.parse(await app.sandbox.now());
  const before = await now();
  const proxy = await startProxy(t, url, loseAnswer);
  await new Punctual({ url: proxy.url, token }).sandbox.advance({ by: "24h" });
  assert.deepEqual([(await now()) - before, proxy.requests.length], [DAY_MS, 2]);
});
