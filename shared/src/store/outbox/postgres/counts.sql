-- The rows that wait, the rows that were refused, and the microseconds for which the first has waited.
SELECT (SELECT count(*) FROM (SELECT FROM punctual_outbox WHERE error IS NULL LIMIT 100000) waiting),
       (SELECT count(*) FROM (SELECT FROM punctual_outbox WHERE error IS NOT NULL LIMIT 100000) refused),
       (SELECT (extract(epoch FROM statement_timestamp() - create_time) * 1000000)::bigint
        FROM punctual_outbox WHERE error IS NULL ORDER BY id LIMIT 1)
