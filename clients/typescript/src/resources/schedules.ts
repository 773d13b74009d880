import { type CallOptions, data, init, isKey, type WriteOptions } from "../api.js";
import type { Notification, PreviewFields, Query, Reference, Schedule, ScheduleFields } from "../models.js";
import { Paginator } from "../paging.js";
import { withZone } from "../time-zone.js";
import { Resource } from "./resource.js";

const BY_ID = "/api/schedules/{id}";
const BY_KEY = "/api/schedules/by-key/{key}";

export class Schedules extends Resource {
  /** Makes one. If it has no `key`, the call's idempotency key becomes its `key`. */
  create(fields: ScheduleFields, options?: WriteOptions): Promise<Schedule> {
    return data(this.api.POST("/api/schedules", { ...init(options), body: this.#withZone(fields) }));
  }

  /** Declares the schedule with this key, as each instance of an application can at its start. */
  put(key: string, fields: ScheduleFields, options?: WriteOptions): Promise<Schedule> {
    return data(this.api.PUT(BY_KEY, { ...init(options, { key }), body: this.#withZone(fields) }));
  }

  get(which: Reference, options?: CallOptions): Promise<Schedule> {
    return isKey(which)
      ? data(this.api.GET(BY_KEY, init(options, which)))
      : data(this.api.GET(BY_ID, init(options, { id: which })));
  }

  list(query: Query<"/api/schedules"> = {}, options?: CallOptions) {
    return new Paginator(query.cursor, (cursor) =>
      data(this.api.GET("/api/schedules", init(options, undefined, { ...query, cursor }))),
    );
  }

  /** Changes the given fields. Null clears a field. */
  update(which: Reference, body: ScheduleFields, options?: WriteOptions): Promise<Schedule> {
    return isKey(which)
      ? data(this.api.PATCH(BY_KEY, { ...init(options, which), body }))
      : data(this.api.PATCH(BY_ID, { ...init(options, { id: which }), body }));
  }

  /** Removes it, and cancels its unfinished firings. */
  delete(which: Reference, options?: WriteOptions): Promise<Schedule> {
    return isKey(which)
      ? data(this.api.DELETE(BY_KEY, init(options, which)))
      : data(this.api.DELETE(BY_ID, init(options, { id: which })));
  }

  pause(id: string, options?: WriteOptions): Promise<Schedule> {
    return data(this.api.POST("/api/schedules/{id}/pause", init(options, { id })));
  }

  resume(id: string, options?: WriteOptions): Promise<Schedule> {
    return data(this.api.POST("/api/schedules/{id}/resume", init(options, { id })));
  }

  /** Fires once now, even while it is paused. */
  run(id: string, options?: WriteOptions): Promise<Notification> {
    return data(this.api.POST("/api/schedules/{id}/run", init(options, { id })));
  }

  /** Tells when such a schedule would fire, and saves nothing. */
  preview(fields: PreviewFields, options?: CallOptions) {
    return data(this.api.POST("/api/schedules/preview", { ...init(options), body: this.#withZone(fields) }));
  }

  #withZone<Fields extends ScheduleFields | PreviewFields>(fields: Fields): Fields {
    return withZone(this.timeZone, fields, fields.startTime, fields.endTime);
  }
}
