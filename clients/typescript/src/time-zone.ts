// Gives a request the client's zone, unless it has a better one.

import type { Batch, EventFields, NotificationFields, Time } from "./models.js";

interface Zoned {
  timeZone?: string | null | undefined;
  contact?: string | null | undefined;
}

/** The zone of a server's process says nothing about its users, so only a page or its worker has a default. */
export function browserTimeZone(): string | undefined {
  const isBrowser = "document" in globalThis || "importScripts" in globalThis;
  return isBrowser ? Intl.DateTimeFormat().resolvedOptions().timeZone : undefined;
}

/** `times` are the request's own, since the server takes a zone from one that is written with it. */
export function withZone<Fields extends Zoned>(zone: string | undefined, fields: Fields, ...times: unknown[]): Fields {
  return zone === undefined || hasZone(fields) || times.some(namesZone) ? fields : { ...fields, timeZone: zone };
}

/** A change that gives no local time leaves the notification's zone alone, and with it the hours of its window. */
export function changeWithZone(zone: string | undefined, fields: NotificationFields): NotificationFields {
  return isLocal(fields.triggerTime) ? withZone(zone, fields) : fields;
}

/** The zone goes to each item and not to `defaults`, where it would override that of an item's contact. */
export function batchWithZone(zone: string | undefined, batch: Batch): Batch {
  if (zone === undefined || hasZone(batch.defaults)) return batch;
  const fill = (item: NotificationFields) => withZone(zone, item, item.triggerTime ?? batch.defaults?.triggerTime);
  return { ...batch, notifications: batch.notifications.map(fill) };
}

export function eventWithZone(zone: string | undefined, event: EventFields): EventFields {
  const follows = zone === undefined || hasZone(event.defaults) || event.reminders.some(({ contact }) => contact);
  return follows ? event : withZone(zone, event, event.time);
}

/** A contact brings their own zone. An explicit null asks for the server's default. */
function hasZone(fields: Zoned | null | undefined): boolean {
  return fields?.timeZone !== undefined || fields?.contact != null;
}

/** To the server, `Z` and `+00:00` only mark an instant. */
function namesZone(time: unknown): boolean {
  return typeof time === "string" && /\]$|:\d\d(\.\d+)? ?(GMT)?[+-](?!00:?00)\d\d/.test(time);
}

function isLocal(time: Time | null | undefined): boolean {
  return typeof time === "string" && time.includes(":") && !/(Z|GMT|UTC|[+-]00:?00)$/i.test(time) && !namesZone(time);
}
