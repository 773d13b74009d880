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

  /** What the app has sent, as it was rendered, oldest first. */
  async sent(options?: CallOptions): Promise<SentMessage[]> {
    return (await data(this.api.GET("/api/sandbox/sent", init(options)))).items;
  }

  /** Empties that list. Notifications and schedules stay. */
  async clearSent(options?: WriteOptions): Promise<void> {
    await this.api.DELETE("/api/sandbox/sent", init(options));
  }
}
