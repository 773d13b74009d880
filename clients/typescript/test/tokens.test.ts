import assert from "node:assert/strict";
import { test } from "node:test";
import { Punctual } from "@punctual/client";
import { eventually, fixture } from "./support/fixture.js";

const { url, newApp } = await fixture();
const LATER = { content: "Later", delay: "1h" };

test("calls that meet an expired token share one new token", async () => {
  const { app } = await newApp();
  const grant = async (ttl: string) => (await app.tokens.create({ owner: "ann", channel: "log", ttl })).token;
  const spent = await grant("1s");
  const probe = new Punctual({ url, token: spent }).notifications.list();
  await eventually("the token expires", () =>
    probe.firstPage().then(
      () => false,
      (error) => error.code === "token_expired",
    ),
  );

  let asked = 0;
  const page = new Punctual({ url, token: () => (asked++ === 0 ? spent : grant("1h")) });
  const made = await Promise.all([1, 2, 3].map(() => page.notifications.create(LATER)));
  assert.deepEqual([made.map(({ owner }) => owner), asked], [["ann", "ann", "ann"], 2]);
});

test("a new token that is refused too ends the call", async () => {
  let asked = 0;
  const page = new Punctual({ url, token: () => `pt_wrong${asked++}` });
  await assert.rejects(page.notifications.create(LATER), { code: "unknown_key" });
  assert.equal(asked, 2);
});

test("a failure to get a token fails that call, and not the next", async () => {
  const { token } = await newApp();
  let asked = 0;
  const page = new Punctual({
    url,
    token: async () => (asked++ === 0 ? Promise.reject(new Error("signed out")) : token),
  });
  await assert.rejects(page.notifications.create(LATER), { message: "signed out" });
  assert.equal((await page.notifications.create(LATER)).status, "PENDING");
});
