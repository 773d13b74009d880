import { type CallOptions, data, init, type WriteOptions } from "../api.js";
import type { Advance, SentMessage } from "../models.js";
import { withZone } from "../time-zone.js";
import { Resource } from "./resource.js";

/** The routes that only `punctual serve --sandbox` has. Any other server answers `not_found`. */
export class Sandbox extends Resource {
  /** Moves the clock, and returns its new time once all that came due is done. */
  advance(step: Advance, options?: WriteOptions): Promise<{ now: string }> {
    const body = withZone(this.timeZone, step, step.to);
    return data(this.api.POST("/api/sandbox/advance", { ...init(options), body }));
  }

  /** The clock's time. It waits for no advance, so a webhook's handler may ask. */
  async now(options?: CallOptions): Promise<string> {
    return (await data(this.api.GET("/api/sandbox/clock", init(options)))).now;
  }

  /** What the app has sent, as it was rendered: the latest 10,000, oldest first. */
  async sent(options?: CallOptions): Promise<SentMessage[]> {
    return (await data(this.api.GET("/api/sandbox/sent", init(options)))).items;
  }

  /** Empties that list. Notifications and schedules stay. */
  async clearSent(options?: WriteOptions): Promise<void> {
    await this.api.DELETE("/api/sandbox/sent", init(options));
  }
}
