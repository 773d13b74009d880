import { type CallOptions, data, init, type WriteOptions } from "../api.js";
import type { Query, Template, TemplateFields, TemplatePreviewFields } from "../models.js";
import { Paginator } from "../paging.js";
import { withZone } from "../time-zone.js";
import { Resource } from "./resource.js";

const BY_NAME = "/api/templates/{name}";

export class Templates extends Resource {
  put(name: string, body: TemplateFields, options?: WriteOptions): Promise<Template> {
    return data(this.api.PUT(BY_NAME, { ...init(options, { name }), body }));
  }

  get(name: string, options?: CallOptions): Promise<Template> {
    return data(this.api.GET(BY_NAME, init(options, { name })));
  }

  list(query: Query<"/api/templates"> = {}, options?: CallOptions) {
    return new Paginator(query.cursor, (cursor) =>
      data(this.api.GET("/api/templates", init(options, undefined, { ...query, cursor }))),
    );
  }

  delete(name: string, options?: WriteOptions): Promise<Template> {
    return data(this.api.DELETE(BY_NAME, init(options, { name })));
  }

  /** Renders it, and sends nothing. */
  preview(name: string, fields: TemplatePreviewFields = {}, options?: CallOptions) {
    const body = withZone(this.timeZone, fields, fields.triggerTime);
    return data(this.api.POST("/api/templates/{name}/preview", { ...init(options, { name }), body }));
  }
}
