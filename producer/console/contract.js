// The parts of the API's answers that the console reads. /openapi.json has them in full.

/** @typedef {"PENDING" | "SENDING" | "SENT" | "FAILED" | "CANCELLED" | "EXPIRED"} Status */
/** @typedef {{code: string, message: string, outcome: "refused" | "unknown"}} Failure */
/** @typedef {Failure & {number: number, time: string}} Attempt */
/** @typedef {string | {endpoint?: string} | null} Recipient */

/**
 * @template T
 * @typedef {{items: T[], next: string | null}} Listing
 */

/**
 * @typedef {object} Notification
 * @property {string} id
 * @property {Status} status
 * @property {string | null} content
 * @property {string | null} template
 * @property {string | null} title
 * @property {string} triggerTime
 * @property {string} timeZone
 * @property {string} channel
 * @property {Recipient} to
 * @property {object | null} data
 * @property {string | null} key
 * @property {string | null} group
 * @property {string | null} expiresAfter
 * @property {number | null} maxAttempts
 * @property {{from: string, to: string, days?: string[] | null} | null} window
 * @property {string} createTime
 * @property {string | null} nextAttemptTime
 * @property {string | null} finishTime
 * @property {number} attempts
 * @property {Failure | null} lastError
 * @property {string} app
 * @property {string | null} owner
 * @property {string | null} scheduleId
 */

/**
 * @typedef {object} Consumer
 * @property {string} id
 * @property {string} name
 * @property {string} version
 * @property {string} seenTime
 * @property {boolean} alive
 * @property {string} broker
 * @property {number} inFlight
 * @property {number} sent
 */

/**
 * @typedef {object} ServiceStatus
 * @property {string} version
 * @property {{kind: string, ok: boolean}} database
 * @property {{state: "none" | "connected" | "away", deadLetters: number | null}} broker
 * @property {"plugin" | "ttl" | "table"} timer
 * @property {{count: number, capped: boolean, oldestMs: number} | null} overdue
 * @property {{p50Ms: number | null, p99Ms: number | null, maxMs: number | null, sample: number} | null} lateness
 * @property {Consumer[]} consumers
 */

/** @typedef {{startTime: string, coming: number, sent: number, failed: number, capped: boolean}} Bucket */
/** @typedef {{time: string, stepSeconds: number, buckets: Bucket[]}} Activity */

/**
 * @typedef {object} FailureGroup
 * @property {string} app
 * @property {string} code
 * @property {string} channel
 * @property {string} destination
 * @property {number} count
 * @property {string} lastTime
 * @property {string} sampleId
 * @property {string | null} to
 * @property {string | null} message
 */
/** @typedef {{items: FailureGroup[], total: number, capped: boolean}} Failures */

/** @typedef {{group: string, app: string, owner: string | null, firstTriggerTime: string, lastTriggerTime: string}} Group */
/** @typedef {{counts: Record<Status, number>}} GroupProgress */

/**
 * @typedef {object} Schedule
 * @property {string} id
 * @property {string} status
 * @property {string | null} content
 * @property {string | null} template
 * @property {string | null} title
 * @property {string} channel
 * @property {Recipient} to
 * @property {string | null} cron
 * @property {string | null} every
 * @property {string} timeZone
 * @property {string} description
 * @property {string[]} nextTimes
 */

/** @typedef {{name: string, kind: string}} Channel */
/** @typedef {{code?: string, detail?: string, field?: string, errors?: {line?: number, detail: string}[]}} Problem */

export {};
