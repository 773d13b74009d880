-- Turns due PENDING rows of one lane into SENDING.
--
-- $1 to $5 are the lane's destination and `bulk`, the due time and id from which to look, and how many to take. $6 is
-- the present, and $7 the end of the lease. With $8, a paused or down destination yields nothing.
UPDATE delivery SET status = 'SENDING', attempts = attempts + 1, lease_until = $7
WHERE id IN (
    SELECT id FROM delivery
    WHERE destination = $1 AND bulk = $2 AND (due, id) >= ($3, $4) AND status = 'PENDING' AND due <= $6
    ORDER BY due, id
    LIMIT CASE WHEN $8 AND EXISTS (
        SELECT 1 FROM gate WHERE gate.destination = $1 AND (paused_until > $6 OR down_since IS NOT NULL))
        THEN 0 ELSE $5 END)
RETURNING id
