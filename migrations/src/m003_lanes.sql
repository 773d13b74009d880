-- The lane in which a row waits, with `bulk`: see `Lane` in the domain. Rows that cannot be sent again keep the zeros.
ALTER TABLE delivery ADD COLUMN lane_target BIGINT NOT NULL DEFAULT 0;
ALTER TABLE delivery ADD COLUMN lane_app INTEGER NOT NULL DEFAULT 0;
ALTER TABLE delivery ADD COLUMN lane_group INTEGER NOT NULL DEFAULT 0;
DROP INDEX delivery_by_lane;
-- As for new rows, a URL with few of them shares the lane of its host, which the mask leaves.
CREATE TABLE busy_destination (destination BIGINT PRIMARY KEY);
INSERT INTO busy_destination SELECT destination FROM delivery WHERE due IS NOT NULL GROUP BY destination HAVING count(*) >= 100;
UPDATE delivery SET
    lane_target = CASE WHEN channel = 'webhook'
        THEN coalesce((SELECT b.destination FROM busy_destination b WHERE b.destination = delivery.destination), destination & -4294967296)
        ELSE destination END,
    lane_app = (SELECT hash FROM name_hash WHERE name = delivery.app),
    lane_group = CASE WHEN bulk THEN coalesce((SELECT hash FROM name_hash
        WHERE name = (SELECT group_name FROM notification n WHERE n.id = delivery.id AND n.owner = '')), 0) ELSE 0 END
WHERE status IN ('PENDING', 'SENDING', 'FAILED');
CREATE INDEX delivery_by_lane ON delivery (lane_target, lane_app, lane_group, bulk, due, id)
    WHERE lane_target IS NOT NULL AND due IS NOT NULL;
DROP TABLE name_hash;
DROP TABLE busy_destination;

-- What the whole pool knows of a destination or a host that is throttled or down.
CREATE TABLE destination_state (
    destination  BIGINT NOT NULL,   -- a host's has zeros for the path
    app          INTEGER NOT NULL,  -- as `lane_app`, or 0 for every app
    paused_until BIGINT NOT NULL DEFAULT 0,
    down_since   BIGINT,
    PRIMARY KEY (destination, app)
) {narrow};
INSERT INTO destination_state (destination, app, paused_until, down_since)
SELECT destination, 0, paused_until, down_since FROM gate WHERE paused_until > 0 OR down_since IS NOT NULL;

-- How much of its limits a destination has used. It has one row, which every claim rewrites. While a backup holds a
-- snapshot, PostgreSQL keeps each old version. `save_second` is in the key so that a read of the last entry passes
-- only the versions of one second, and not all of them.
CREATE TABLE destination_pace (
    destination  BIGINT NOT NULL,
    save_second  BIGINT NOT NULL,  -- never goes back
    next_send_us BIGINT NOT NULL,  -- the rate limit's next free moment, in microseconds
    holders      TEXT NOT NULL,    -- JSON: the ids that may be in flight under a concurrency cap
    turn_order   TEXT NOT NULL,    -- JSON: the lanes that its limits have held back
    PRIMARY KEY (destination, save_second)
) {narrow};
INSERT INTO destination_pace (destination, save_second, next_send_us, holders, turn_order)
SELECT destination, 0, next_send_us, holders, '[]' FROM gate;
DROP TABLE gate;

-- A notification's own, in place of its channel's and the settings.
ALTER TABLE notification ADD COLUMN send_timeout TEXT;
ALTER TABLE notification ADD COLUMN retry_delays TEXT;

-- A mail address without its name and in small letters, where that differs from `recipient`.
ALTER TABLE notification ADD COLUMN searched_recipient {name};
DROP INDEX notification_by_recipient;
UPDATE notification SET searched_recipient = lower(CASE WHEN recipient LIKE '%<%>'
    THEN substr(recipient, {position}(recipient, '<') + 1, length(recipient) - {position}(recipient, '<') - 1)
    ELSE recipient END)
WHERE CASE WHEN recipient LIKE '%<%>'
    THEN recipient LIKE '%<%@%' AND recipient NOT LIKE '%<%/%'
    ELSE recipient LIKE '%@%' AND recipient NOT LIKE '%/%' AND recipient <> lower(recipient) END;
CREATE INDEX notification_by_recipient
    ON notification (substr(coalesce(searched_recipient, recipient), 1, 128), trigger_time, id)
    WHERE recipient IS NOT NULL;

-- The steps of a long write on SQLite, each of which is deleted as it is carried out. They count only once the step
-- with the number 0 is there, which is written last.
CREATE TABLE journal (
    write_id {id} NOT NULL,
    number   INTEGER NOT NULL,
    step     TEXT NOT NULL,  -- JSON
    PRIMARY KEY (write_id, number)
);

INSERT INTO mark (name) VALUES ('timer'), ('letters_swept'), ('letters_surplus');
