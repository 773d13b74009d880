-- For each lane that has one, its first PENDING row that is due by $2. $3 is the present.
--
-- $1 is a JSON list with a list for each lane: its target, app, group and `bulk`, and the due time and id from which to look.
SELECT first.due, first.id, first.lane_target, first.lane_app, first.lane_group, first.bulk, EXISTS (
    SELECT 1 FROM destination_state s WHERE s.destination IN (lane.target, lane.target & -4294967296)
        AND s.app IN (0, lane.app) AND (s.paused_until > $3 OR s.down_since IS NOT NULL)) AS is_paused
FROM (SELECT value ->> 0 AS target, value ->> 1 AS app, value ->> 2 AS group_hash, value ->> 3 AS bulk,
             value ->> 4 AS due, unhex(value ->> 5, '-') AS id
      FROM jsonb_each($1)) lane
CROSS JOIN delivery first ON first.id = (
    SELECT d.id FROM delivery d
    WHERE d.lane_target = lane.target AND d.lane_app = lane.app AND d.lane_group = lane.group_hash AND d.bulk = lane.bulk
        AND (d.due, d.id) >= (lane.due, lane.id) AND d.status = 'PENDING' AND d.due <= $2
    ORDER BY d.due, d.id LIMIT 1)
