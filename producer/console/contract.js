// Short names for the API's answers. They are generated from the OpenAPI document, so the type checker finds a drift.

/** @import { components } from "../../clients/typescript/src/schema.js" */
/** @typedef {components["schemas"]} Schemas */

/**
 * @template T
 * @typedef {{items: T[], next?: string | null}} Page
 */

/** @typedef {Record<string, any>} Json */

/** @typedef {Schemas["Activity"]} Activity */
/** @typedef {Schemas["ActivityBucket"]} Bucket */
/** @typedef {Schemas["Affected"]} Affected */
/** @typedef {Schemas["Attempt"]} Attempt */
/** @typedef {Schemas["Backlog"]} Backlog */
/** @typedef {Schemas["Channel"]} Channel */
/** @typedef {Schemas["Contact"]} Contact */
/** @typedef {Schemas["Erased"]} Erased */
/** @typedef {Schemas["FailureSummary"]} FailureSummary */
/** @typedef {Schemas["Failures"]} Failures */
/** @typedef {Schemas["Forecast"]} Forecast */
/** @typedef {Schemas["Group"]} Group */
/** @typedef {Schemas["Imported"]} Imported */
/** @typedef {Schemas["Key"]} Key */
/** @typedef {Schemas["ListedChannel"]} ListedChannel */
/** @typedef {Schemas["ListedGroup"]} ListedGroup */
/** @typedef {Schemas["Notification"]} Notification */
/** @typedef {Schemas["Problem"]} Problem */
/** @typedef {Schemas["Retried"]} Retried */
/** @typedef {Schemas["Schedule"]} Schedule */
/** @typedef {Schemas["ServiceStatus"]} ServiceStatus */
/** @typedef {Schemas["Status"]} Status */
/** @typedef {Schemas["Template"]} Template */
/** @typedef {Schemas["TemplatePreview"]} TemplatePreview */
/** @typedef {Schemas["TrialResult"]} TrialResult */
/** @typedef {Schemas["Window"]} Window */

export {};
