import assert from "node:assert/strict";
import { describe, type TestContext, test } from "node:test";
import { Punctual, PunctualError, type PunctualOptions, type StreamOptions } from "@punctual/client";
import { eventually, fixture } from "./support/fixture.js";
import { type Fault, pass, refuse, startProxy } from "./support/proxy.js";

const { url, newApp } = await fixture();

async function newInbox() {
  const { app } = await newApp();
  const grant = async (ttl = "1h") => (await app.tokens.create({ owner: "ann", scope: "inbox", ttl })).token;
  /** Returns once the item is in the inbox. */
  async function send(content: string, contact = "ann") {
    const { id } = await app.notifications.create({ channel: "inbox", contact, content, delay: "0s" });
    await eventually(`${content} is sent`, async () => (await app.notifications.get(id)).status === "SENT");
  }
  return { app, grant, send };
}

/** Reads a stream in the background until the test ends. */
function follow(t: TestContext, client: PunctualOptions, options: StreamOptions = {}) {
  const seen = { contents: [] as string[], opens: 0, errors: [] as unknown[] };
  const reader = new AbortController();
  const stream = new Punctual(client).inbox.stream({
    ...options,
    signal: reader.signal,
    onOpen: () => seen.opens++,
    onError: (error) => seen.errors.push(error instanceof PunctualError ? error.code : error),
  });
  const ended = (async () => {
    for await (const { item } of stream) seen.contents.push(item.content);
  })();
  t.after(() => {
    reader.abort();
    return ended;
  });
  return seen;
}

describe("the inbox's stream", { concurrency: true }, () => {
  test("starts where a page ends, and a later one where an event does", async () => {
    const { app, send } = await newInbox();
    await send("Listed");
    const page = await app.inbox.list({ contact: "ann" }).firstPage();
    assert.deepEqual([page.items.map(({ content }) => content), page.unread], [["Listed"], 1]);
    const long = "站起来\n".repeat(6000);
    await send("Not hers", "bob");
    await send(long);
    await send("Last");

    let { lastEventId } = page;
    for (const expected of [long, "Last"]) {
      const stream = app.inbox.stream({ contact: "ann", lastEventId });
      const { value } = await stream.next();
      await stream.return();
      assert.ok(value);
      assert.equal(value.item.content, expected);
      lastEventId = value.lastEventId;
    }
  });

  test("has no gap and no repeat when it breaks, even before its first item", async (t) => {
    const { grant, send } = await newInbox();
    await send("Old");
    const proxy = await startProxy(t, url);
    const seen = follow(t, { url: proxy.url, token: await grant() });
    await eventually("it opens", () => seen.opens === 1);
    for (const content of ["First", "Second"]) {
      proxy.faults.push(async (response, forward) => {
        await send(content);
        return pass(response, forward);
      });
      proxy.disconnect();
      await eventually(`${content} comes`, () => seen.contents.includes(content));
    }
    assert.deepEqual(seen, { contents: ["First", "Second"], opens: 3, errors: ["network_error", "network_error"] });
  });

  test("goes on with a new token when its own expires", async (t) => {
    const { grant, send } = await newInbox();
    let asked = 0;
    const token = async () => {
      if (asked++ === 0) return grant("2s");
      await send("Meanwhile");
      return grant();
    };
    const seen = follow(t, { url, token }, { lastEventId: "0" });
    await eventually("the item comes", () => seen.contents.length > 0);
    assert.deepEqual([seen.contents, seen.errors, asked], [["Meanwhile"], [], 2]);
  });

  test("outlasts a refusal, a silent connection and a backend that gives no token", async (t) => {
    const { grant, send } = await newInbox();
    await send("Waiting");
    const silent: Fault = (response) => response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    const proxy = await startProxy(t, url, silent, refuse(429, "too_many_streams"));
    const down = new Error("the backend is down");
    let asked = 0;
    const token = () => (asked++ === 0 ? Promise.reject(down) : grant());
    const seen = follow(t, { url: proxy.url, token }, { lastEventId: "0", idleTimeoutMs: 500 });
    await eventually("the item comes", () => seen.contents.length > 0);
    assert.deepEqual([seen.contents, seen.errors.slice(0, 3)], [["Waiting"], [down, "timeout", "too_many_streams"]]);
  });

  test("throws a refusal that waiting cannot mend", async () => {
    const { app } = await newInbox();
    const { token } = await app.tokens.create({ owner: "ann", channel: "log" });
    await assert.rejects(new Punctual({ url, token }).inbox.stream().next(), { code: "forbidden" });
    await assert.rejects(app.inbox.stream().next(), { status: 400, field: "contact" });
  });

  test("closes its connection when the loop is left", async (t) => {
    const { grant, send } = await newInbox();
    await send("One");
    let isClosed = false;
    const proxy = await startProxy(t, url, (response, forward) =>
      pass(
        response.on("close", () => (isClosed = true)),
        forward,
      ),
    );
    for await (const { item } of new Punctual({ url: proxy.url, token: await grant() }).inbox.stream({
      lastEventId: "0",
    })) {
      assert.deepEqual([item.content, isClosed], ["One", false]);
      break;
    }
    await eventually("the connection closes", () => isClosed);
  });
});
