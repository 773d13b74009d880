import { type CallOptions, data, init } from "../api.js";
import type { TokenFields } from "../models.js";
import { Resource } from "./resource.js";

export class Tokens extends Resource {
  /** Makes a token that a page can hold in place of the app's key. */
  create(body: TokenFields, options?: CallOptions) {
    return data(this.api.POST("/api/tokens", { ...init(options), body }));
  }
}
