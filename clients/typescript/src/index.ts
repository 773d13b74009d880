export type { CallOptions, WriteOptions } from "./api.js";
export { Punctual, type PunctualOptions } from "./client.js";
export { PunctualError } from "./error.js";
export type { InboxEvent, StreamOptions } from "./inbox-stream.js";
export type * from "./models.js";
export type { Paginator } from "./paging.js";
export type { components, paths } from "./schema.js";
