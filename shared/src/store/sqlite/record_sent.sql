-- Records successes. $1 is a JSON list with a list for each: its id, its attempt, its end, its lateness, its
-- `sent_as` and the revision of its words.
--
-- A success stands even if its lease was given up for lost, as long as the row is still waiting, has had no newer attempt
-- and has not been edited since.
UPDATE delivery SET
    status = 'SENT', stage = 'SENT', due = NULL, lease_until = NULL,
    finish_time = given.value ->> 2, lateness = given.value ->> 3, sent_as = iif(erased, NULL, given.value ->> 4),
    sent_revision = given.value ->> 5
FROM jsonb_each($1) AS given
WHERE delivery.id = unhex(given.value ->> 0, '-') AND attempts = given.value ->> 1
    AND (status = 'SENDING' OR status = 'PENDING' AND attempts > edited_at_attempt)
RETURNING delivery.id AS id, status, due, lane_target, lane_app, lane_group, bulk, erased
