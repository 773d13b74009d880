-- Up to $1 waiting rows, grouped by name. The names are those of the first $1 rows.
--
-- With a plain `name =` the order would be by id alone, and a planner that believes the table to be empty could walk
-- the index of ids once for each name. The range leaves it only the index of names.
SELECT waiting.id, names.first_id, waiting.bytes
FROM (SELECT name, min(id) AS first_id
      FROM (SELECT id, name FROM punctual_outbox WHERE error IS NULL ORDER BY id LIMIT $1) head
      GROUP BY name) names
CROSS JOIN LATERAL (SELECT id, coalesce(octet_length(body), 0)::bigint AS bytes
                    FROM punctual_outbox
                    WHERE name BETWEEN names.name AND names.name AND error IS NULL
                    ORDER BY name, id LIMIT $1) waiting
ORDER BY names.first_id, waiting.id
LIMIT $1
