import assert from "node:assert/strict";
import { test } from "node:test";
import { Punctual } from "@punctual/client";
import { fixture } from "./support/fixture.js";
import { type Fault, loseAnswer, pass, startProxy } from "./support/proxy.js";

const { url, newApp } = await fixture();
const { app, token } = await newApp();
const notifications = [1, 2, 3, 4, 5].map((day) => ({ content: `${day}`, triggerTime: Date.UTC(2077, 2, day) }));
const { ids } = await app.notifications.createBatch({ notifications });

test("a list gives each item once and in order, though a page's answer is lost", async (t) => {
  const proxy = await startProxy(t, url, pass, loseAnswer);
  const all = await new Punctual({ url: proxy.url, token }).notifications.list({ limit: 2 }).toArray();
  assert.deepEqual([all.map(({ id }) => id), proxy.requests.length], [ids, 4]);
});

test("a loop that is left reads no further page", async (t) => {
  const proxy = await startProxy(t, url);
  for await (const { content } of new Punctual({ url: proxy.url, token }).notifications.list({ limit: 2 })) {
    if (content === "2") break;
  }
  assert.equal(proxy.requests.length, 1);
});

test("an empty page does not end a list that has a next one", async (t) => {
  const { next } = await app.notifications.list({ limit: 3 }).firstPage();
  const empty: Fault = (response) =>
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ items: [], next }));
  const proxy = await startProxy(t, url, empty);
  const rest = await new Punctual({ url: proxy.url, token }).notifications.list().toArray();
  assert.deepEqual(
    rest.map(({ id }) => id),
    ids.slice(3),
  );
});

test("filters hold on every page, and a cursor resumes a list", async () => {
  const filter = { after: new Date(Date.UTC(2077, 2, 2)), order: "desc", limit: 3 } as const;
  const pages = [];
  for await (const page of app.notifications.list({ ...filter, status: ["PENDING", "FAILED"] }).pages())
    pages.push(page);
  assert.deepEqual(
    pages.map(({ items }) => items.map(({ content }) => content)),
    [["5", "4", "3"], ["2"]],
  );
  const resumed = await app.notifications.list({ ...filter, cursor: pages[0]?.next ?? undefined }).toArray();
  assert.deepEqual(resumed, pages[1]?.items);
  assert.deepEqual(await app.notifications.list({ status: "SENT" }).toArray(), []);
});

test("contacts, templates, schedules and groups are paged too", async () => {
  const { app } = await newApp();
  const names = ["a", "b", "c"];
  for (const name of names) {
    await app.contacts.put(name, {});
    await app.templates.put(name, { content: name });
    await app.schedules.put(name, { content: name, every: "1d" });
    await app.notifications.create({ content: name, group: name, delay: "1h" });
  }
  assert.deepEqual(
    (await app.contacts.list({ limit: 2 }).toArray()).map(({ id }) => id),
    names,
  );
  assert.deepEqual(
    (await app.templates.list({ limit: 2 }).toArray()).map(({ name }) => name),
    names,
  );
  assert.deepEqual(
    (await app.schedules.list({ limit: 2 }).toArray()).map(({ key }) => key),
    names,
  );
  assert.deepEqual(
    (await app.groups.list({ limit: 2 }).toArray()).map(({ group }) => group),
    names,
  );
});
