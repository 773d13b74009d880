import { type CallOptions, data, init, type WriteOptions } from "../api.js";
import type { Affected, Group, GroupFields, Query } from "../models.js";
import { Paginator } from "../paging.js";
import { Resource } from "./resource.js";

export class Groups extends Resource {
  /** Its progress. */
  get(group: string, options?: CallOptions): Promise<Group> {
    return data(this.api.GET("/api/groups/{group}", init(options, { group })));
  }

  /** Lists them by name, since that is the order in which the server pages through all of them. */
  list(query: Omit<Query<"/api/groups">, "order"> = {}, options?: CallOptions) {
    return new Paginator(query.cursor, (cursor) =>
      data(this.api.GET("/api/groups", init(options, undefined, { ...query, order: "name", cursor }))),
    );
  }

  /** Corrects what has not been sent, or sets the group's rate. */
  update(group: string, fields: GroupFields, options?: WriteOptions): Promise<Affected> {
    return data(this.api.PATCH("/api/groups/{group}", { ...init(options, { group }), body: fields }));
  }

  pause(group: string, options?: WriteOptions): Promise<Group> {
    return data(this.api.POST("/api/groups/{group}/pause", init(options, { group })));
  }

  resume(group: string, options?: WriteOptions): Promise<Group> {
    return data(this.api.POST("/api/groups/{group}/resume", init(options, { group })));
  }

  /** Moves the PENDING ones by a duration, such as `-2h`. */
  shift(group: string, by: string, options?: WriteOptions & { dryRun?: boolean }): Promise<Affected> {
    const request = init(options, { group }, { dryRun: options?.dryRun });
    return data(this.api.POST("/api/groups/{group}/shift", { ...request, body: { by } }));
  }

  cancel(group: string, options?: WriteOptions): Promise<Affected> {
    return data(this.api.POST("/api/groups/{group}/cancel", init(options, { group })));
  }

  /** Tries the FAILED ones again. */
  retry(group: string, options?: WriteOptions) {
    return data(this.api.POST("/api/groups/{group}/retry", init(options, { group })));
  }
}
