-- Turns due PENDING rows into SENDING, for many lanes at once.
--
-- $1 to $7 are arrays with one element for each lane: its target, app, group and `bulk`, the due time and id from which
-- to look, and how many to take. $8 is the lease in milliseconds. With $9, a lane whose target or host is paused or down
-- yields nothing. The mask leaves the host of a destination.
--
-- A row that was edited after this statement began has a ctid that the statement cannot see. So it is left for the next
-- claim, and is never sent with its old content. find.sql explains the form of the lookup and of the parameters.
--
-- `destination_hold` is NULL unless a row of a shared lane goes to a path that is paused or down.
WITH clock AS MATERIALIZED (SELECT floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint AS now),
lane AS (
    SELECT unnest((SELECT $1::text::bigint[])) AS target, unnest((SELECT $2::text::integer[])) AS app,
           unnest((SELECT $3::text::integer[])) AS group_hash, unnest((SELECT $4::text::boolean[])) AS bulk,
           unnest((SELECT $5::text::bigint[])) AS due, unnest((SELECT $6::text::uuid[])) AS id,
           unnest((SELECT $7::text::bigint[])) AS count),
claimed AS (
    UPDATE delivery SET status = 'SENDING', attempts = attempts + 1, lease_until = (SELECT now FROM clock) + $8
    WHERE ctid = ANY(ARRAY(
        SELECT picked.ctid FROM lane CROSS JOIN LATERAL (
            SELECT d.ctid FROM delivery d
            WHERE d.lane_target = lane.target AND d.lane_app = lane.app AND d.lane_group = lane.group_hash AND d.bulk = lane.bulk
                AND (d.due, d.id) >= (lane.due, lane.id) AND d.status = 'PENDING' AND d.due <= (SELECT now FROM clock)
            ORDER BY d.due, d.id
            LIMIT CASE WHEN (SELECT $9::boolean) AND EXISTS (
                SELECT 1 FROM destination_state s WHERE s.destination IN (lane.target, lane.target & -4294967296)
                    AND s.app IN (0, lane.app) AND (s.paused_until > (SELECT now FROM clock) OR s.down_since IS NOT NULL))
                THEN 0 ELSE lane.count END
            FOR UPDATE SKIP LOCKED) picked))
    RETURNING *)
SELECT n.*, d.destination, d.lane_target, d.lane_app, d.lane_group, d.bulk, d.due, d.expire_time, d.misfire_time,
       d.attempts, d.attempt_base, d.lease_until, (SELECT value FROM mark WHERE name = 'apps') AS apps_version,
       CASE WHEN d.destination <> d.lane_target THEN (
           SELECT 1 FROM destination_state s WHERE s.destination = d.destination AND s.app IN (0, d.lane_app)
               AND (s.paused_until > (SELECT now FROM clock) OR s.down_since IS NOT NULL) LIMIT 1) END AS destination_hold,
       CASE WHEN n.contact IS NOT NULL THEN (
           SELECT profile FROM contact c WHERE c.app = n.app AND c.id = n.contact) END AS contact_profile,
       {group_columns}
FROM claimed d CROSS JOIN LATERAL (SELECT * FROM notification WHERE id = d.id OFFSET 0) n
