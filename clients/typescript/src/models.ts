// The API's schemas under short names, made more exact where the OpenAPI document leaves a field open.

import type { components, paths } from "./schema.js";

type Schemas = components["schemas"];

/** A `Date`, epoch seconds or milliseconds, or text: RFC 3339, a local time such as `2037-03-01T09:00`, or `now`. */
export type Time = Date | number | string;

export type Scope = "schedule" | "inbox" | "preferences";

// biome-ignore lint/suspicious/noExplicitAny: A value whose type is an interface does not fit `Record<string, unknown>`.
type AnyObject = Record<string, any>;

type Input<Fields> = {
  [Name in keyof Fields]: Name extends "triggerTime" | "startTime" | "endTime" | "time" | "after"
    ? Time | null
    : Name extends "data"
      ? AnyObject | null
      : Fields[Name];
};

export type Affected = Schemas["Affected"];
export type BatchSaved = Schemas["BatchSaved"];
export type Contact = Schemas["Contact"];
export type ContactFields = Input<Schemas["ContactFields"]>;
export type CalendarEvent = Schemas["Event"];
export type EventFields = Input<Schemas["EventFields"]>;
export type Group = Schemas["Group"];
export type GroupFields = Input<Schemas["GroupPatch"]>;
export type InboxItem = Schemas["InboxItem"];
export type InboxPage = Schemas["InboxPage"];
export type Notification = Schemas["Notification"];
export type NotificationFields = Input<Schemas["NotificationFields"]>;
export type PreviewFields = Input<Schemas["PreviewFields"]>;
export type Schedule = Schemas["Schedule"];
export type ScheduleFields = Input<Schemas["ScheduleFields"]>;
export type SentMessage = Schemas["SentMessage"];
export type Status = Schemas["Status"];
export type Template = Schemas["Template"];
export type TemplateFields = Schemas["TemplateFields"];
export type TemplatePreviewFields = Input<Schemas["TemplatePreviewFields"]>;
export type TokenFields = Omit<Schemas["NewToken"], "scope"> & { scope?: Scope | Scope[] };

/** How far to move a sandbox's clock: by a duration such as `7d`, or to a time. */
export type Advance = ({ by: string; to?: never } | { to: Time; by?: never }) & { timeZone?: string };

export interface Batch {
  notifications: NotificationFields[];
  /** Fills in what an item leaves out. */
  defaults?: NotificationFields;
  /** What to do about a key that belongs to other fields. Default: `fail`. */
  onConflict?: "fail" | "skip" | "replace";
}

/** A route's own query parameters. `app` and `owner` are among the options of every call. */
export type Query<Route extends keyof paths> = paths[Route] extends { get: { parameters: { query?: infer All } } }
  ? Omit<NonNullable<All>, "app" | "owner">
  : never;

export interface NotificationFilter extends Omit<Query<"/api/notifications">, "status" | "after" | "before" | "order"> {
  status?: Status | Status[];
  after?: Time;
  before?: Time;
  order?: "asc" | "desc";
}

/** Names a notification or a schedule by its id, or by the `key` that you gave it. */
export type Reference = string | { key: string };
