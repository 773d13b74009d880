import { type CallOptions, data, init, type WriteOptions } from "../api.js";
import type { CalendarEvent, EventFields } from "../models.js";
import { eventWithZone } from "../time-zone.js";
import { Resource } from "./resource.js";

const BY_KEY = "/api/events/{key}";

export class Events extends Resource {
  /** Books an appointment with its reminders, or moves it. `fields` is its whole state. */
  put(key: string, fields: EventFields, options?: WriteOptions): Promise<CalendarEvent> {
    return data(this.api.PUT(BY_KEY, { ...init(options, { key }), body: eventWithZone(this.timeZone, fields) }));
  }

  get(key: string, options?: CallOptions): Promise<CalendarEvent> {
    return data(this.api.GET(BY_KEY, init(options, { key })));
  }

  /** With `version`, the cancel takes its place among the event's changes. */
  cancel(key: string, options?: WriteOptions & { version?: number }): Promise<CalendarEvent> {
    return data(this.api.DELETE(BY_KEY, init(options, { key }, { version: options?.version })));
  }
}
