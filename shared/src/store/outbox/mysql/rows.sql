-- The waiting rows, to which the caller adds their ids and their order. A body of more than ? bytes is given as NULL.
SELECT id, uuid, operation, name,
       CASE WHEN COALESCE(LENGTH(body), 0) <= ? THEN COALESCE(body, '') END,
       COALESCE(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', create_time), 0),
       COALESCE(TIMESTAMPDIFF(MICROSECOND, create_time, UTC_TIMESTAMP(6)), 0)
FROM punctual_outbox FORCE INDEX (PRIMARY)
WHERE refused = 0
