-- For each lane that has one, its first PENDING row that is due by $7. It takes no lock.
--
-- $1 to $6 are the arrays of claim.sql.
SELECT first.*, EXISTS (
    SELECT 1 FROM destination_state s
    WHERE s.destination IN (lane.target, lane.target & -4294967296) AND s.app IN (0, lane.app)
        AND (s.paused_until > extract(epoch FROM statement_timestamp()) * 1000 OR s.down_since IS NOT NULL)) AS is_paused
FROM (SELECT unnest((SELECT $1::text::bigint[])) AS target, unnest((SELECT $2::text::integer[])) AS app,
             unnest((SELECT $3::text::integer[])) AS group_hash, unnest((SELECT $4::text::boolean[])) AS bulk,
             unnest((SELECT $5::text::bigint[])) AS due, unnest((SELECT $6::text::uuid[])) AS id) lane
CROSS JOIN LATERAL (
    SELECT d.due, d.id, d.lane_target, d.lane_app, d.lane_group, d.bulk FROM delivery d
    WHERE d.lane_target = lane.target AND d.lane_app = lane.app AND d.lane_group = lane.group_hash AND d.bulk = lane.bulk
        AND (d.due, d.id) >= (lane.due, lane.id) AND d.status = 'PENDING' AND d.due <= $7
    ORDER BY d.due, d.id LIMIT 1) first
