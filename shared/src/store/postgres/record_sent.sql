-- Records successes. The arrays are the sorted ids, and for each its attempt, its end, its lateness, its `sent_as` and
-- the revision of its words.
--
-- A success stands even if its lease was given up for lost, as long as the row is still waiting, has had no newer attempt
-- and has not been edited since.
--
-- `width_bucket` finds a row's place in the arrays by binary search. With no join, the planner has one plan: a walk along
-- the primary key, which also takes row locks in one order everywhere. The statement gives up on a lock that is not soon
-- let go, so that a frozen process which holds one row does not keep the others unrecorded.
WITH given AS MATERIALIZED (
    SELECT $1::text::uuid[] AS ids, $2::text::integer[] AS attempts, $3::text::bigint[] AS ends,
           $4::text::bigint[] AS lateness, $5::text::text[] AS sent_as, $6::text::bigint[] AS revisions,
           set_config('lock_timeout', '50ms', TRUE))
UPDATE delivery SET
    status = 'SENT', stage = 'SENT', due = NULL, lease_until = NULL,
    finish_time = (SELECT ends FROM given)[width_bucket(id, (SELECT ids FROM given))],
    lateness = (SELECT lateness FROM given)[width_bucket(id, (SELECT ids FROM given))],
    sent_revision = (SELECT revisions FROM given)[width_bucket(id, (SELECT ids FROM given))],
    sent_as = CASE WHEN NOT erased THEN (SELECT sent_as FROM given)[width_bucket(id, (SELECT ids FROM given))] END
WHERE id = ANY((SELECT ids FROM given)::uuid[])
    AND attempts = (SELECT attempts FROM given)[width_bucket(id, (SELECT ids FROM given))]
    AND (status = 'SENDING' OR status = 'PENDING' AND attempts > edited_at_attempt)
RETURNING id, status, due, lane_target, lane_app, lane_group, bulk, erased
