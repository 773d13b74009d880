import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, fixture } from "./support/fixture.js";
import { listen } from "./support/loopback.js";

const { admin, newApp } = await fixture();
const LATER = { content: "Later", delay: "1h" };

test("a notification is read, changed and cancelled by its id or by any key", async () => {
  const { notifications } = (await newApp()).app;
  const key = "订单/42?a=b&c#d %2F";
  const { id } = await notifications.put(key, LATER);
  assert.deepEqual(await notifications.get({ key }), await notifications.get(id));
  assert.equal((await notifications.update({ key }, { title: "Title" })).title, "Title");
  assert.equal((await notifications.update(id, { title: null })).title, null);
  assert.equal((await notifications.snooze(id, "2h")).id, id);
  assert.match((await notifications.cancel({ key }, { actor: "sue" })).cancelledBy ?? "", /for sue$/);
  assert.equal((await notifications.cancel(id)).status, "CANCELLED");
});

test("the admin acts in an app, for an owner", async () => {
  const { name } = await newApp();
  const { id } = await admin.notifications.create(LATER, { app: name, owner: "ann" });
  const idsOf = async (owner: string) =>
    (await admin.notifications.list({}, { app: name, owner }).toArray()).map((it) => it.id);
  assert.deepEqual([await idsOf("ann"), await idsOf("bob")], [[id], []]);
});

test("a job fails, is retried, completes and is acknowledged", async (t) => {
  const { notifications, groups } = (await newApp()).app;
  const to = await listen(t, (_, response) => response.writeHead(202).end());
  const { id } = await notifications.create({
    to,
    content: "Job",
    group: "jobs",
    delay: "0s",
    completeWithin: "1h",
    maxAttempts: 1,
  });
  const finish = async (error?: string) => {
    await eventually("the job runs", async () => (await notifications.get(id)).waitingFor === "completion");
    return (await notifications.complete(id, { attempt: (await notifications.get(id)).attempts, error })).status;
  };
  assert.equal(await finish("disk full"), "FAILED");
  assert.match((await notifications.attempts(id))[0]?.message ?? "", /disk full/);
  await notifications.retry(id);
  assert.equal(await finish("still full"), "FAILED");
  assert.equal((await groups.retry("jobs")).affected, 1);
  assert.equal(await finish(), "SENT");
  assert.ok((await notifications.ack(id)).ackTime);
});

test("a schedule is previewed, declared, steered and deleted", async () => {
  const { schedules } = (await newApp()).app;
  const timing = { cron: "0 9 * * *", timeZone: "UTC" };
  const { times } = await schedules.preview({ ...timing, after: new Date("2077-03-01"), count: 1 });
  assert.deepEqual(times, ["2077-03-01T09:00:00.000Z"]);
  const { id } = await schedules.put("report", { ...timing, content: "Report" });
  assert.equal((await schedules.pause(id)).status, "PAUSED");
  assert.equal((await schedules.run(id)).scheduleId, id);
  assert.equal((await schedules.resume(id)).status, "ACTIVE");
  await schedules.update({ key: "report" }, { title: "Daily" });
  await schedules.update(id, { content: "New" });
  for (const { title, content } of [await schedules.get(id), await schedules.get({ key: "report" })]) {
    assert.deepEqual([title, content], ["Daily", "New"]);
  }
  assert.equal((await schedules.delete({ key: "report" })).status, "DELETED");
  await assert.rejects(schedules.delete(id), { code: "not_found" });
});

test("an event is booked, read and cancelled in the order of its versions", async () => {
  const { events } = (await newApp()).app;
  await events.put("visit", {
    time: new Date("2077-03-02"),
    version: 2,
    reminders: [{ before: "1h", content: "Soon" }],
  });
  assert.equal((await events.get("visit")).notifications[0]?.triggerTime, "2077-03-01T23:00:00.000Z");
  await assert.rejects(events.cancel("visit", { version: 1 }), { code: "stale_version" });
  assert.equal((await events.cancel("visit", { version: 3 })).status, "CANCELLED");
});

test("a group is paused, corrected, resumed and cancelled", async () => {
  const { groups, notifications } = (await newApp()).app;
  const { id, triggerTime } = await notifications.create({ ...LATER, group: "sale" });
  assert.equal((await groups.pause("sale")).paused, true);
  await groups.update("sale", { content: "Corrected" });
  assert.equal((await groups.shift("sale", "1h", { dryRun: true })).affected, 1);
  const stored = await notifications.get(id);
  assert.deepEqual([stored.content, stored.triggerTime], ["Corrected", triggerTime]);
  assert.equal((await groups.resume("sale")).paused, false);
  assert.equal((await groups.cancel("sale")).affected, 1);
  assert.equal((await groups.get("sale")).counts.CANCELLED, 1);
});

test("a template is rendered for a contact, and both are removed", async () => {
  const { contacts, templates } = (await newApp()).app;
  await contacts.put("ann", { data: { name: "Ann" } });
  await contacts.update("ann", { muted: ["offers"] });
  assert.deepEqual((await contacts.get("ann")).muted, ["offers"]);
  await templates.put("hello", { content: "Hello, {{ contact.data.name }}." });
  assert.equal((await templates.preview("hello", { contact: "ann" })).content, "Hello, Ann.");
  assert.equal((await contacts.erase("ann")).contact, true);
  await templates.delete("hello");
  await assert.rejects(templates.get("hello"), { code: "not_found" });
});

test("a CSV file goes in and out through the routes by their paths", async () => {
  const { api } = (await newApp()).app;
  const body = "content,delay\nFrom a file,1h\n";
  const { data } = await api.POST("/api/notifications/import", { body, headers: { "content-type": "text/csv" } });
  assert.equal(data?.created, 1);
  assert.match((await api.GET("/api/notifications/export", { parseAs: "text" })).data ?? "", /From a file/);
});
