-- Every time is a BIGINT of milliseconds since the Unix epoch.
--
-- Every secondary index is partial on its own leading column, even where that is never NULL. A statement that
-- does not constrain that column then cannot use the index, whatever stale statistics suggest to the planner.
-- Each filter of the list has an index that ends in the list's order, so a page reads only its start.
--
-- There are no foreign keys: they would cost a lookup per row on the two hottest paths. A delivery is committed
-- with its notification or after it, and they are pruned in one transaction.

-- What the caller asked for. Sending never rewrites it.
CREATE TABLE notification (
    id             {id} NOT NULL PRIMARY KEY,
    trigger_time   BIGINT NOT NULL,
    create_time    BIGINT NOT NULL,
    app            {name} NOT NULL,
    owner          {name} NOT NULL,  -- the browser token's owner, or ''
    caller_key     {name},
    group_name     {name},
    channel        {name} NOT NULL,
    recipient      {name},
    title          TEXT,
    content        TEXT NOT NULL,
    data           TEXT,             -- a JSON object
    time_zone      TEXT NOT NULL,
    expires_after  TEXT,
    send_window    TEXT,             -- JSON: the window and its zone
    max_attempts   INTEGER,          -- NULL: one more than the retry delays
    request_hash   BIGINT,           -- tells a repeated request from another with the same key
    traceparent    TEXT,
    schedule_id    {id},
    firing_time    BIGINT,           -- which firing of the schedule this is, wherever it is moved to
    event_id       {id}
);
CREATE UNIQUE INDEX notification_by_key ON notification (app, owner, caller_key) WHERE caller_key IS NOT NULL;
CREATE UNIQUE INDEX notification_by_firing ON notification (schedule_id, firing_time) WHERE schedule_id IS NOT NULL;
CREATE INDEX notification_by_schedule ON notification (schedule_id, trigger_time, id) WHERE schedule_id IS NOT NULL;
CREATE INDEX notification_by_event ON notification (event_id) WHERE event_id IS NOT NULL;
CREATE INDEX notification_by_group ON notification (group_name, app, owner, trigger_time, id) WHERE group_name IS NOT NULL;
CREATE INDEX notification_by_owner ON notification (owner, app, trigger_time, id) WHERE owner <> '';
-- A recipient can be longer than an index entry may be. Unlike a hash, its start keeps a campaign on few pages.
CREATE INDEX notification_by_recipient ON notification (substr(recipient, 1, 128), trigger_time, id)
    WHERE recipient IS NOT NULL;

-- How far a notification has come: the narrow row that a claim and a record rewrite.
-- `status`, `attempts` and `lease_until` must stay out of every index.
CREATE TABLE delivery (
    id               {id} NOT NULL PRIMARY KEY,
    destination      BIGINT NOT NULL,
    trigger_time     BIGINT NOT NULL,  -- a copy, as are `app` and `channel`, for `delivery_by_stage`
    due              BIGINT,           -- when to look next
    expire_time      BIGINT,
    misfire_time     BIGINT,           -- a firing is dropped if no consumer has seen it due by then
    lease_until      BIGINT,
    finish_time      BIGINT,
    lateness         BIGINT,           -- from `due` to the start of the send that succeeded
    attempts         INTEGER NOT NULL DEFAULT 0,  -- never resets; with `lease_until`, the fencing token
    attempt_base     INTEGER NOT NULL DEFAULT 0,  -- `attempts` at the last replay
    bulk             BOOLEAN NOT NULL,
    cancel_requested BOOLEAN NOT NULL DEFAULT FALSE,  -- a cancel met a send in progress
    maybe_sent       BOOLEAN NOT NULL DEFAULT FALSE,  -- some attempt's outcome is unknown
    status           TEXT NOT NULL DEFAULT 'PENDING',
    stage            {name} NOT NULL DEFAULT 'OPEN',  -- the status, but with PENDING and SENDING as one
    app              {name} NOT NULL,
    channel          {name} NOT NULL,
    last_code        {name},           -- of the last failed attempt, for listing by cause
    CONSTRAINT delivery_is_open_or_finished CHECK (
        CASE WHEN stage = 'OPEN'
            THEN status IN ('PENDING', 'SENDING') AND due IS NOT NULL AND finish_time IS NULL
            ELSE status IN ('SENT', 'FAILED', 'CANCELLED', 'EXPIRED') AND stage = status
                AND due IS NULL AND finish_time IS NOT NULL
        END),
    CONSTRAINT delivery_is_leased_while_sending CHECK ((status = 'SENDING') = (lease_until IS NOT NULL))
) {narrow};
CREATE INDEX delivery_by_lane ON delivery (destination, bulk, due, id) WHERE destination IS NOT NULL AND due IS NOT NULL;
-- Its users say `stage = 'OPEN'`; a claim does not, so it can never be planned as a walk through other lanes' rows.
CREATE INDEX delivery_by_due ON delivery (due, id) WHERE due IS NOT NULL AND stage = 'OPEN';
-- Serves the list by status, by channel and with no filter: a page merges the stretches that it wants.
CREATE INDEX delivery_by_stage ON delivery (app, channel, stage, trigger_time, id) WHERE app IS NOT NULL;
CREATE INDEX delivery_by_expiry ON delivery (expire_time) WHERE expire_time IS NOT NULL AND stage = 'OPEN';
CREATE INDEX delivery_by_misfire ON delivery (due) WHERE misfire_time IS NOT NULL AND due IS NOT NULL;
-- It leaves out `app`: a condition on that would let the planner take `delivery_by_stage`.
CREATE INDEX delivery_by_cause ON delivery (last_code, trigger_time, id) WHERE last_code IS NOT NULL;
CREATE INDEX delivery_by_finish ON delivery (finish_time) WHERE finish_time IS NOT NULL;

-- Notifications that are committed while their deliveries are not yet. They do not exist for the API.
CREATE TABLE unfinished_batch (
    id          {id} NOT NULL PRIMARY KEY,
    create_time BIGINT NOT NULL,
    ids         TEXT NOT NULL  -- JSON
);

-- Each attempt that did not succeed.
CREATE TABLE attempt (
    notification_id {id} NOT NULL,
    number          INTEGER NOT NULL,
    time            BIGINT NOT NULL,
    code            {name} NOT NULL,
    message         TEXT NOT NULL,
    outcome         TEXT NOT NULL CHECK (outcome IN ('refused', 'unknown')),
    PRIMARY KEY (notification_id, number)
) {narrow};

-- Dead letters that the broker has not confirmed yet.
CREATE TABLE unposted_letter (
    notification_id {id} NOT NULL,
    attempts        INTEGER NOT NULL,
    lease_until     BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (notification_id, attempts)
) {narrow};

-- What the whole pool knows of a destination that is limited, throttled or down.
CREATE TABLE gate (
    destination  BIGINT NOT NULL PRIMARY KEY,
    next_send_us BIGINT NOT NULL DEFAULT 0,  -- the rate limit's next free moment, in microseconds
    paused_until BIGINT NOT NULL DEFAULT 0,
    down_since   BIGINT,
    holders      TEXT NOT NULL DEFAULT '[]'  -- JSON: the ids that may be in flight under a concurrency cap
) {narrow};

-- A series of notifications. Whoever makes or takes back its firings holds this row's lock.
CREATE TABLE schedule (
    id          {id} NOT NULL PRIMARY KEY,
    create_time BIGINT NOT NULL,
    next_time   BIGINT,  -- the first firing that has no notification yet
    finish_time BIGINT,  -- when it ends, once that is known
    paused      BOOLEAN NOT NULL,
    app         {name} NOT NULL,
    owner       {name} NOT NULL,
    caller_key  {name},
    definition  TEXT NOT NULL,  -- JSON: when it fires, and what it sends
    CONSTRAINT schedule_is_running_paused_or_ending CHECK (
        CASE WHEN paused THEN next_time IS NULL ELSE (next_time IS NULL) <> (finish_time IS NULL) END)
);
CREATE INDEX schedule_by_next ON schedule (next_time) WHERE next_time IS NOT NULL;
CREATE INDEX schedule_by_finish ON schedule (finish_time) WHERE finish_time IS NOT NULL;
CREATE INDEX schedule_by_app ON schedule (app, id) WHERE app IS NOT NULL;
CREATE INDEX schedule_by_owner ON schedule (owner, app, id) WHERE owner <> '';
CREATE UNIQUE INDEX schedule_by_key ON schedule (app, owner, caller_key) WHERE caller_key IS NOT NULL;

-- An appointment. Whoever writes its reminders holds this row's lock. A cancelled one stays, for its version.
CREATE TABLE event (
    id          {id} NOT NULL PRIMARY KEY,
    create_time BIGINT NOT NULL,
    finish_time BIGINT NOT NULL,  -- its time or its last write, whichever is later
    version     BIGINT,
    cancelled   BOOLEAN NOT NULL DEFAULT FALSE,
    app         {name} NOT NULL,
    owner       {name} NOT NULL,
    caller_key  {name} NOT NULL,
    booking     TEXT,                        -- JSON: the last PUT; NULL if a cancel came before any
    reminders   TEXT NOT NULL DEFAULT '[]',  -- JSON: the ids of the notifications that stand for it now
    UNIQUE (app, owner, caller_key)
);
CREATE INDEX event_by_finish ON event (finish_time) WHERE finish_time IS NOT NULL;

CREATE TABLE app (
    name            {name} NOT NULL PRIMARY KEY,
    webhook_secret  TEXT NOT NULL,
    previous_secret TEXT,  -- also signs, until `previous_until`
    previous_until  BIGINT,
    callback_url    TEXT
) {narrow};

-- An app's keys. Revoking one deletes it.
CREATE TABLE api_key (
    id          {id} NOT NULL PRIMARY KEY,
    app         {name} NOT NULL,
    secret_hash TEXT NOT NULL,  -- SHA-256 is enough: a secret is 256 random bits, and no password
    create_time BIGINT NOT NULL
) {narrow};

-- Secrets that every producer must share. Each is made at its first use.
CREATE TABLE shared_secret (
    name  {name} NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
) {narrow};

-- Each consumer's last sign of life, for operators. No promise depends on it.
CREATE TABLE consumer (
    id         {id} NOT NULL PRIMARY KEY,
    name       TEXT NOT NULL,
    version    TEXT NOT NULL,
    start_time BIGINT NOT NULL,
    seen_time  BIGINT NOT NULL,
    timer      TEXT NOT NULL,
    broker     TEXT NOT NULL,
    in_flight  BIGINT NOT NULL,
    sent       BIGINT NOT NULL
) {narrow};

-- How far a duty of the pool has come. It moves by compare-and-swap, so no duty needs a leader.
CREATE TABLE mark (
    name  {name} NOT NULL PRIMARY KEY,
    value BIGINT NOT NULL DEFAULT 0,
    id    {id}
) {narrow};
INSERT INTO mark (name) VALUES ('armed'), ('alerted'), ('apps');
