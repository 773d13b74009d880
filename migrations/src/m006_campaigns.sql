-- The texts that many notifications of one write have in common. A row never changes.
CREATE TABLE shared_text (
    id    BIGINT NOT NULL PRIMARY KEY,  -- random
    hash  BIGINT NOT NULL,              -- of the app, the owner and `texts`, so that a later write finds it
    texts TEXT NOT NULL                 -- JSON: any of `title`, `content` and `data`
);
CREATE INDEX shared_text_by_hash ON shared_text (hash) WHERE hash IS NOT NULL;
ALTER TABLE notification ADD COLUMN text_id BIGINT;
CREATE INDEX notification_by_text ON notification (text_id) WHERE text_id IS NOT NULL;

-- A group's new words. They are put in when a notification is read, so a correction writes one row for any number.
CREATE TABLE correction (
    group_name {name} NOT NULL,
    app        {name} NOT NULL,
    owner      {name} NOT NULL,
    revision   BIGINT NOT NULL,  -- its time, or one more than the revision before if that is no earlier
    template   {name},           -- a copy from `wording`, which keeps the template from being deleted
    wording    TEXT NOT NULL,    -- JSON: `Correction` in the domain, which includes the ones before it
    PRIMARY KEY (group_name, app, owner, revision)
);
-- The latest correction when its words were written, and when it was sent. Only those in between apply to it.
ALTER TABLE notification ADD COLUMN revision BIGINT;
ALTER TABLE delivery ADD COLUMN sent_revision BIGINT;

-- A group that is paused or has a rate, or was so lately.
CREATE TABLE group_state (
    group_name   {name} NOT NULL,
    app          {name} NOT NULL,
    owner        {name} NOT NULL,  -- '*' stands for every owner
    lane_app     INTEGER NOT NULL,
    lane_group   INTEGER NOT NULL,
    paused       BOOLEAN NOT NULL,
    rate         TEXT,
    next_send_us BIGINT NOT NULL,  -- the rate's next free moment, in microseconds
    held_until   BIGINT NOT NULL,  -- when the pause and the rate ended; the greatest time while either lasts
    PRIMARY KEY (group_name, app, owner)
) {narrow};
CREATE INDEX group_state_by_lane ON group_state (lane_group) WHERE lane_group IS NOT NULL;

-- How many rows with a `count_key` have each status and lateness. Triggers keep the counts, so that no statement can
-- forget to. A count is the sum over both tables.
CREATE TABLE group_count (
    count_key BIGINT NOT NULL,  -- a hash of the app and the group
    status    {name} NOT NULL,
    lateness  BIGINT NOT NULL,  -- 0 unless it is SENT
    count     BIGINT NOT NULL,
    PRIMARY KEY (count_key, status, lateness)
) {narrow};
-- What is still to be added to `group_count`. PostgreSQL's writers only append here, so none waits for another.
CREATE TABLE group_count_change (
    count_key BIGINT NOT NULL,
    status    {name} NOT NULL,
    lateness  BIGINT NOT NULL,
    count     BIGINT NOT NULL
);
ALTER TABLE delivery ADD COLUMN count_key BIGINT;
-- Whether its delivery has a `count_key`. The other members of a group are counted one by one. The expression keeps
-- the planner from walking `notification_by_group` in search of them.
ALTER TABLE notification ADD COLUMN counted BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX notification_uncounted ON notification ((group_name || ''), app, owner)
    WHERE group_name || '' <> '' AND NOT counted;
