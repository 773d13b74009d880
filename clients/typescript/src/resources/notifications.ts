import { type CallOptions, data, init, isKey, type WriteOptions } from "../api.js";
import type {
  Batch,
  BatchSaved,
  Notification,
  NotificationFields,
  NotificationFilter,
  Reference,
  Time,
} from "../models.js";
import { Paginator } from "../paging.js";
import { batchWithZone, changeWithZone, withZone } from "../time-zone.js";
import { Resource } from "./resource.js";

const BY_ID = "/api/notifications/{id}";
const BY_KEY = "/api/notifications/by-key/{key}";

export class Notifications extends Resource {
  /** Schedules one. If it has no `key`, the call's idempotency key becomes its `key`. */
  create(fields: NotificationFields, options?: WriteOptions): Promise<Notification> {
    const body = withZone(this.timeZone, fields, fields.triggerTime);
    return data(this.api.POST("/api/notifications", { ...init(options), body }));
  }

  /** Checks one and resolves its time as `create` would, but saves nothing. */
  preview(fields: NotificationFields, options?: CallOptions): Promise<Notification> {
    const body = withZone(this.timeZone, fields, fields.triggerTime);
    return data(this.api.POST("/api/notifications", { ...init(options, undefined, { dryRun: true }), body }));
  }

  /** Schedules up to 10,000, all or none. */
  createBatch(batch: Batch, options?: WriteOptions): Promise<BatchSaved> {
    const body = batchWithZone(this.timeZone, batch);
    return data(this.api.POST("/api/notifications/batch", { ...init(options), body }));
  }

  /** Makes the notification with this key, or replaces it. */
  put(key: string, fields: NotificationFields, options?: WriteOptions): Promise<Notification> {
    const body = withZone(this.timeZone, fields, fields.triggerTime);
    return data(this.api.PUT(BY_KEY, { ...init(options, { key }), body }));
  }

  get(which: Reference, options?: CallOptions): Promise<Notification> {
    return isKey(which)
      ? data(this.api.GET(BY_KEY, init(options, which)))
      : data(this.api.GET(BY_ID, init(options, { id: which })));
  }

  /** Lists them in the order of their `triggerTime`. `limit` is the size of a page. */
  list({ status, after, before, ...filter }: NotificationFilter = {}, options?: CallOptions) {
    const query = {
      ...filter,
      status: [status ?? []].flat().join(",") || undefined,
      after: inQuery(after),
      before: inQuery(before),
      timeZone: filter.timeZone ?? ((after ?? before) === undefined ? undefined : this.timeZone),
    };
    return new Paginator(filter.cursor, (cursor) =>
      data(this.api.GET("/api/notifications", init(options, undefined, { ...query, cursor }))),
    );
  }

  /** Changes the given fields of a PENDING one. Null clears a field. */
  update(which: Reference, fields: NotificationFields, options?: WriteOptions): Promise<Notification> {
    const body = changeWithZone(this.timeZone, fields);
    return isKey(which)
      ? data(this.api.PATCH(BY_KEY, { ...init(options, which), body }))
      : data(this.api.PATCH(BY_ID, { ...init(options, { id: which }), body }));
  }

  /** Succeeds only if it was never sent and never will be. */
  cancel(which: Reference, options?: WriteOptions): Promise<Notification> {
    return isKey(which)
      ? data(this.api.DELETE(BY_KEY, init(options, which)))
      : data(this.api.DELETE(BY_ID, init(options, { id: which })));
  }

  /** Its failed attempts, oldest first. */
  async attempts(id: string, options?: CallOptions) {
    return (await data(this.api.GET("/api/notifications/{id}/attempts", init(options, { id })))).items;
  }

  /** Makes a FAILED one due now, with a new round of attempts. */
  retry(id: string, options?: WriteOptions): Promise<Notification> {
    return data(this.api.POST("/api/notifications/{id}/retry", init(options, { id })));
  }

  /** Acknowledges it, which ends its chain and marks an inbox item as read. */
  ack(id: string, options?: WriteOptions): Promise<Notification> {
    return data(this.api.POST("/api/notifications/{id}/ack", init(options, { id })));
  }

  /** Moves a waiting one by `delay`, or has a copy of a sent one come then. Returns the one that will come. */
  snooze(id: string, delay: string, options?: WriteOptions): Promise<Notification> {
    return data(this.api.POST("/api/notifications/{id}/snooze", { ...init(options, { id }), body: { delay } }));
  }

  /** Reports the end of a job that answered 202. With `error`, the attempt has failed. */
  complete(id: string, body: { attempt: number; error?: string }, options?: WriteOptions): Promise<Notification> {
    return data(this.api.POST("/api/notifications/{id}/complete", { ...init(options, { id }), body }));
  }
}

function inQuery(time: Time | undefined): string | undefined {
  return time instanceof Date ? time.toISOString() : time?.toString();
}
