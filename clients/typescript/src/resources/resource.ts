import type { Api } from "../api.js";

/** A family of routes. */
export abstract class Resource {
  protected readonly api: Api;
  protected readonly timeZone: string | undefined;

  constructor(api: Api, timeZone?: string) {
    this.api = api;
    this.timeZone = timeZone;
  }
}
