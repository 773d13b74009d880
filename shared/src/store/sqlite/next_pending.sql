-- For each lane that has one, its first PENDING row that is due by $2. $3 is the present.
--
-- $1 is a JSON list with a list for each lane: its destination and `bulk`, and the due time and id from which to look.
SELECT first.due, first.id, lane.destination, lane.bulk, EXISTS (
    SELECT 1 FROM gate g
    WHERE g.destination = lane.destination AND (g.paused_until > $3 OR g.down_since IS NOT NULL)) AS is_paused
FROM (SELECT value ->> 0 AS destination, value ->> 1 AS bulk, value ->> 2 AS due, unhex(value ->> 3, '-') AS id
      FROM jsonb_each($1)) lane
CROSS JOIN delivery first ON first.id = (
    SELECT d.id FROM delivery d
    WHERE d.destination = lane.destination AND d.bulk = lane.bulk AND (d.due, d.id) >= (lane.due, lane.id)
        AND d.status = 'PENDING' AND d.due <= $2
    ORDER BY d.due, d.id LIMIT 1)
