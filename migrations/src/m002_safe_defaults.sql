-- Whether `channel` and `time_zone` were defaults, which a later change of `to` or of the time chooses again.
ALTER TABLE notification ADD COLUMN channel_is_default BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE notification ADD COLUMN zone_is_default BOOLEAN NOT NULL DEFAULT FALSE;
-- What its owner's browser tokens may do with it: 'shared' or 'own'. NULL keeps it from them.
ALTER TABLE notification ADD COLUMN token_access TEXT;
-- Whether it has been changed since the request that `request_hash` stands for.
ALTER TABLE notification ADD COLUMN edited BOOLEAN NOT NULL DEFAULT FALSE;
-- When a PUT last replaced it, which tells a retry of the PUT from a new request.
ALTER TABLE notification ADD COLUMN replace_time BIGINT;

-- `attempts` at the last edit. A late result of one of those attempts is about the fields before the edit.
ALTER TABLE delivery ADD COLUMN edited_at_attempt INTEGER NOT NULL DEFAULT 0;

-- A copy from `definition`, so that a change of a group can name the schedules that feed it.
ALTER TABLE schedule ADD COLUMN group_name {name};
CREATE INDEX schedule_by_group ON schedule (group_name, app, owner) WHERE group_name IS NOT NULL;

-- Finds the events that have a key, whoever owns them.
CREATE INDEX event_by_key ON event (caller_key) WHERE NOT cancelled;

-- The answer to a request that had an Idempotency-Key, for its repeats.
CREATE TABLE saved_answer (
    id           {id} NOT NULL PRIMARY KEY,  -- a hash of the caller, the route and the Idempotency-Key
    create_time  BIGINT NOT NULL,
    request_hash BIGINT NOT NULL,
    answer       {bytes} NOT NULL            -- encrypted, since it may hold a secret
);
CREATE INDEX saved_answer_by_time ON saved_answer (create_time) WHERE create_time IS NOT NULL;

-- 0.1.0 would show private rows to tokens, and does not check for a newer schema. Without this column it cannot start,
-- and a consumer that is still running cannot send, since the new mark makes it read its apps again.
ALTER TABLE app RENAME COLUMN previous_until TO previous_secret_until;
UPDATE mark SET value = value + 1 WHERE name = 'apps';

-- The first schema did not record who made a row, so tokens keep every row that they could reach. Only an app can
-- have made one in a batch, a schedule or an event.
UPDATE notification SET token_access = CASE
    WHEN schedule_id IS NOT NULL OR event_id IS NOT NULL OR (SELECT bulk FROM delivery d WHERE d.id = notification.id)
    THEN 'shared' ELSE 'own' END
WHERE owner <> '';

UPDATE notification SET channel_is_default = TRUE
WHERE channel = 'log' AND recipient IS NULL AND (SELECT stage FROM delivery d WHERE d.id = notification.id) = 'OPEN';

-- A reminder's `firing_time` is the time that its event planned for it, wherever it is moved to.
UPDATE notification SET firing_time = trigger_time WHERE event_id IS NOT NULL;

-- A receiver that answered 500 may have acted on the request.
UPDATE attempt SET outcome = 'unknown' WHERE code = 'http_500';
UPDATE delivery SET maybe_sent = TRUE
WHERE status <> 'SENT' AND id IN (SELECT notification_id FROM attempt WHERE code = 'http_500');

-- What a PUT replaced (it has a request's hash, and has lost its key) and the firings of deleted schedules.
UPDATE delivery SET cancel_requested = TRUE
WHERE status IN ('PENDING', 'SENDING', 'FAILED') AND (
    SELECT caller_key IS NULL AND request_hash IS NOT NULL
        OR schedule_id IS NOT NULL AND (SELECT s.id FROM schedule s WHERE s.id = n.schedule_id) IS NULL
    FROM notification n WHERE n.id = delivery.id);
UPDATE delivery SET status = 'CANCELLED', stage = 'CANCELLED', due = NULL, finish_time = coalesce(finish_time, {now})
WHERE cancel_requested AND status IN ('PENDING', 'FAILED');
