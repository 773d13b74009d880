import { type CallOptions, data, init, type WriteOptions } from "../api.js";
import type { Contact, ContactFields, Query } from "../models.js";
import { Paginator } from "../paging.js";
import { Resource } from "./resource.js";

const BY_ID = "/api/contacts/{id}";

export class Contacts extends Resource {
  /** Makes the contact, or replaces its fields. */
  put(id: string, fields: ContactFields, options?: WriteOptions): Promise<Contact> {
    return data(this.api.PUT(BY_ID, { ...init(options, { id }), body: fields }));
  }

  get(id: string, options?: CallOptions): Promise<Contact> {
    return data(this.api.GET(BY_ID, init(options, { id })));
  }

  list(query: Query<"/api/contacts"> = {}, options?: CallOptions) {
    return new Paginator(query.cursor, (cursor) =>
      data(this.api.GET("/api/contacts", init(options, undefined, { ...query, cursor }))),
    );
  }

  /** Changes the given fields. Null clears a field. */
  update(id: string, fields: ContactFields, options?: WriteOptions): Promise<Contact> {
    return data(this.api.PATCH(BY_ID, { ...init(options, { id }), body: fields }));
  }

  /** Removes the person, cancels what waits for them, and blanks what they were sent. */
  erase(id: string, options?: WriteOptions) {
    return data(this.api.DELETE(BY_ID, init(options, { id })));
  }
}
