import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Punctual, type PunctualOptions } from "@punctual/client";
import { ADMIN_KEY, startServer } from "./server.js";

/** Starts one server for a file's tests. Each test makes an app there, so none sees another's notifications. */
export async function fixture(flags?: string[]) {
  const { url, stop } = await startServer(flags);
  after(stop);
  const admin = new Punctual({ url, token: ADMIN_KEY });
  async function newApp(options: Partial<PunctualOptions> = {}) {
    const { data } = await admin.api.POST("/api/keys", { body: { app: randomUUID() } });
    const token = data?.secret;
    assert.ok(token);
    return { token, name: data.app, app: new Punctual({ url, token, ...options }) };
  }
  return { url, admin, newApp };
}

export async function eventually(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = performance.now() + 60_000;
  while (!(await holds())) {
    assert.ok(performance.now() < deadline, `gave up waiting until ${what}`);
    await setTimeout(10);
  }
}
