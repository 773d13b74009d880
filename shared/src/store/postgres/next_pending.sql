-- For each lane that has one, its first PENDING row that is due by $5. It takes no lock.
--
-- $1 to $4 are the arrays of claim.sql.
SELECT first.due, first.id, lane.destination, lane.bulk, EXISTS (
    SELECT 1 FROM gate g WHERE g.destination = lane.destination
        AND (g.paused_until > extract(epoch FROM statement_timestamp()) * 1000 OR g.down_since IS NOT NULL)) AS is_paused
FROM (SELECT unnest((SELECT $1::text::bigint[])) AS destination, unnest((SELECT $2::text::boolean[])) AS bulk,
             unnest((SELECT $3::text::bigint[])) AS due, unnest((SELECT $4::text::uuid[])) AS id) lane
CROSS JOIN LATERAL (
    SELECT d.due, d.id FROM delivery d
    WHERE d.destination = lane.destination AND d.bulk = lane.bulk AND (d.due, d.id) >= (lane.due, lane.id)
        AND d.status = 'PENDING' AND d.due <= $5
    ORDER BY d.due, d.id LIMIT 1) first
