-- The rows that wait, the rows that were refused, and the microseconds for which the first has waited.
SELECT (SELECT COUNT(*) FROM (SELECT 1 FROM punctual_outbox WHERE refused = 0 LIMIT 100000) waiting_rows),
       (SELECT COUNT(*) FROM (SELECT 1 FROM punctual_outbox WHERE refused = 1 LIMIT 100000) refused_rows),
       (SELECT TIMESTAMPDIFF(MICROSECOND, create_time, UTC_TIMESTAMP(6))
        FROM punctual_outbox WHERE refused = 0 ORDER BY id LIMIT 1)
