-- The waiting rows with the ids $1. A body of more than $2 bytes is given as NULL.
SELECT id, uuid::text, operation, name,
       CASE WHEN coalesce(octet_length(body), 0) <= $2 THEN coalesce(body, '') END,
       (extract(epoch FROM create_time) * 1000000)::bigint,
       (extract(epoch FROM statement_timestamp() - create_time) * 1000000)::bigint
FROM punctual_outbox
WHERE id = ANY($1) AND error IS NULL
ORDER BY id
