-- Turns due PENDING rows of one lane into SENDING.
--
-- $1 to $7 are the lane's target, app, group and `bulk`, the due time and id from which to look, and how many to take. $8
-- is the present, and $9 the end of the lease. With $10, a lane whose target or host is paused or down yields nothing.
-- The mask leaves the host of a destination.
UPDATE delivery SET status = 'SENDING', attempts = attempts + 1, lease_until = $9
WHERE id IN (
    SELECT id FROM delivery
    WHERE lane_target = $1 AND lane_app = $2 AND lane_group = $3 AND bulk = $4
        AND (due, id) >= ($5, $6) AND status = 'PENDING' AND due <= $8
    ORDER BY due, id
    LIMIT CASE WHEN $10 AND EXISTS (
        SELECT 1 FROM destination_state s WHERE s.destination IN ($1, $1 & -4294967296)
            AND s.app IN (0, $2) AND (s.paused_until > $8 OR s.down_since IS NOT NULL))
        THEN 0 ELSE $7 END)
RETURNING id
