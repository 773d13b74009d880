-- Up to ? waiting rows, grouped by name. The names are those of the first ? rows.
--
-- An outbox is nearly always empty when its statistics are taken, so the indexes are given.
SELECT waiting.id, names.first_id, waiting.bytes
FROM (SELECT name, MIN(id) AS first_id
      FROM (SELECT id, name FROM punctual_outbox FORCE INDEX (punctual_outbox_waiting)
            WHERE refused = 0 ORDER BY id LIMIT ?) head
      GROUP BY name) names
CROSS JOIN LATERAL (SELECT id, CAST(COALESCE(LENGTH(body), 0) AS SIGNED) AS bytes
                    FROM punctual_outbox FORCE INDEX (punctual_outbox_by_name)
                    WHERE name = names.name AND refused = 0 ORDER BY id LIMIT ?) waiting
ORDER BY names.first_id, waiting.id
LIMIT ?
