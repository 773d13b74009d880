-- Turns due PENDING rows into SENDING, for many lanes at once.
--
-- $1 to $5 are arrays with one element for each lane: its destination, its `bulk`, the due time and id from which to
-- look, and how many to take. $6 is the lease in milliseconds. With $7, a paused or down destination yields nothing.
--
-- A row that was edited after this statement began has a ctid that the statement cannot see. So it is left for the next
-- claim, and is never sent with its old content. find.sql explains the form of the lookup and of the parameters.
WITH clock AS MATERIALIZED (SELECT floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint AS now),
lane AS (
    SELECT unnest((SELECT $1::text::bigint[])) AS destination, unnest((SELECT $2::text::boolean[])) AS bulk,
           unnest((SELECT $3::text::bigint[])) AS due, unnest((SELECT $4::text::uuid[])) AS id,
           unnest((SELECT $5::text::bigint[])) AS count),
claimed AS (
    UPDATE delivery SET status = 'SENDING', attempts = attempts + 1, lease_until = (SELECT now FROM clock) + $6
    WHERE ctid = ANY(ARRAY(
        SELECT picked.ctid FROM lane CROSS JOIN LATERAL (
            SELECT d.ctid FROM delivery d
            WHERE d.destination = lane.destination AND d.bulk = lane.bulk AND (d.due, d.id) >= (lane.due, lane.id)
                AND d.status = 'PENDING' AND d.due <= (SELECT now FROM clock)
            ORDER BY d.due, d.id
            LIMIT CASE WHEN (SELECT $7::boolean) AND EXISTS (
                SELECT 1 FROM gate g WHERE g.destination = lane.destination
                    AND (g.paused_until > (SELECT now FROM clock) OR g.down_since IS NOT NULL))
                THEN 0 ELSE lane.count END
            FOR UPDATE SKIP LOCKED) picked))
    RETURNING *)
SELECT n.*, d.destination, d.bulk, d.due, d.expire_time, d.misfire_time, d.attempts, d.attempt_base, d.lease_until,
       (SELECT value FROM mark WHERE name = 'apps') AS apps_version
FROM claimed d CROSS JOIN LATERAL (SELECT * FROM notification WHERE id = d.id OFFSET 0) n
