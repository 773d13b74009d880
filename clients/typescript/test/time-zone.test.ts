import assert from "node:assert/strict";
import { test } from "node:test";
import type { NotificationFields } from "@punctual/client";
import { fixture } from "./support/fixture.js";

const [SERVER, TOKYO, BERLIN] = ["America/New_York", "Asia/Tokyo", "Europe/Berlin"];
const LOCAL = "2077-03-01T09:00";
process.env.TZ = TOKYO;
const { newApp } = await fixture();

test("a page's default is its browser's zone, and a backend's is the server's", async (t) => {
  const zoneWith = async (timeZone?: null) =>
    (await (await newApp({ timeZone })).app.notifications.create({ content: "Hi", triggerTime: LOCAL })).timeZone;
  assert.equal(await zoneWith(), SERVER);
  Reflect.set(globalThis, "document", {});
  t.after(() => Reflect.deleteProperty(globalThis, "document"));
  assert.equal(await zoneWith(), TOKYO);
  assert.equal(await zoneWith(null), SERVER);
});

test("the client's zone yields to the request's, its contact's, and the one that its time is written in", async () => {
  const { app } = await newApp({ timeZone: TOKYO });
  await app.contacts.put("ann", { timeZone: BERLIN });
  const cases: [NotificationFields, string][] = [
    [{ triggerTime: LOCAL }, TOKYO],
    [{ delay: "2 days" }, TOKYO],
    [{ triggerTime: new Date("2077-03-01") }, TOKYO],
    [{ triggerTime: `${LOCAL}:00+00:00` }, TOKYO],
    [{ triggerTime: LOCAL, timeZone: BERLIN }, BERLIN],
    [{ triggerTime: LOCAL, contact: "ann" }, BERLIN],
    [{ triggerTime: `${LOCAL}:00+01:00[${BERLIN}]` }, BERLIN],
    [{ triggerTime: `${LOCAL}:00+05:30` }, "+05:30"],
  ];
  const defaults = { content: "Hi", channel: "log" };
  const { ids } = await app.notifications.createBatch({ defaults, notifications: cases.map(([fields]) => fields) });
  for (const [index, [fields, zone]] of cases.entries()) {
    const single = await app.notifications.create({ ...defaults, ...fields });
    const inBatch = await app.notifications.get(ids[index] ?? "");
    assert.deepEqual([single.timeZone, inBatch.timeZone], [zone, zone], JSON.stringify(fields));
  }
});

test("a change takes the client's zone only with a local time", async () => {
  const { app } = await newApp({ timeZone: TOKYO });
  const { id } = await app.notifications.create({ content: "Hi", triggerTime: LOCAL, timeZone: BERLIN });
  for (const change of [{ content: "New" }, { delay: "1h" }, { triggerTime: "2077-03-02T09:00:00Z" }]) {
    assert.equal((await app.notifications.update(id, change)).timeZone, BERLIN);
  }
  assert.equal((await app.notifications.update(id, { triggerTime: LOCAL })).triggerTime, "2077-03-01T00:00:00.000Z");
  assert.equal((await app.notifications.list({ before: "2077-03-01T08:59" }).toArray()).length, 0);
  assert.equal((await app.notifications.list({ before: "2077-03-01T09:01" }).toArray()).length, 1);
});

test("schedules and events take it too", async () => {
  const { app } = await newApp({ timeZone: TOKYO });
  await app.contacts.put("ann", { timeZone: BERLIN });
  assert.equal((await app.schedules.create({ content: "Hi", cron: "0 9 * * *" })).timeZone, TOKYO);
  const reminder = { before: "1h", content: "Hi", channel: "log" };
  assert.equal((await app.events.put("a", { time: LOCAL, reminders: [reminder] })).time, "2077-03-01T00:00:00.000Z");
  const forAnn = await app.events.put("b", { time: LOCAL, reminders: [{ ...reminder, contact: "ann" }] });
  assert.equal(forAnn.time, "2077-03-01T08:00:00.000Z");
});
