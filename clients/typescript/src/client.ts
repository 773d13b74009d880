import { type Api, createApi } from "./api.js";
import { Contacts } from "./resources/contacts.js";
import { Events } from "./resources/events.js";
import { Groups } from "./resources/groups.js";
import { Inbox } from "./resources/inbox.js";
import { Notifications } from "./resources/notifications.js";
import { Sandbox } from "./resources/sandbox.js";
import { Schedules } from "./resources/schedules.js";
import { Templates } from "./resources/templates.js";
import { Tokens } from "./resources/tokens.js";
import { browserTimeZone } from "./time-zone.js";
import { Transport, type TransportOptions } from "./transport.js";

export interface PunctualOptions extends TransportOptions {
  /** The zone of requests that have none. Default: in a browser, its own; elsewhere, or with null, the server's. */
  timeZone?: string | null | undefined;
}

export class Punctual {
  /** Every route of the OpenAPI document by its method and path, with the same retries and errors. */
  readonly api: Api;
  readonly contacts: Contacts;
  readonly events: Events;
  readonly groups: Groups;
  readonly inbox: Inbox;
  readonly notifications: Notifications;
  readonly sandbox: Sandbox;
  readonly schedules: Schedules;
  readonly templates: Templates;
  readonly tokens: Tokens;

  constructor({ timeZone = browserTimeZone(), ...options }: PunctualOptions) {
    const transport = new Transport(options);
    const api = createApi(transport);
    const zone = timeZone ?? undefined;
    this.api = api;
    this.contacts = new Contacts(api);
    this.events = new Events(api, zone);
    this.groups = new Groups(api);
    this.inbox = new Inbox(api, transport);
    this.notifications = new Notifications(api, zone);
    this.sandbox = new Sandbox(api, zone);
    this.schedules = new Schedules(api, zone);
    this.templates = new Templates(api, zone);
    this.tokens = new Tokens(api);
  }
}
