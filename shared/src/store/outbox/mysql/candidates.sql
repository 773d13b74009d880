-- Up to ? waiting rows, grouped by name. The names are those of the first ? rows.
--
-- An outbox is nearly always empty when its statistics are taken, so the indexes and the join's order are given.
SELECT waiting.id, names.first_id, CAST(COALESCE(LENGTH(waiting.body), 0) AS SIGNED)
FROM (SELECT name, MIN(id) AS first_id
      FROM (SELECT id, name FROM punctual_outbox FORCE INDEX (punctual_outbox_waiting)
            WHERE refused = 0 ORDER BY id LIMIT ?) head
      GROUP BY name) names
STRAIGHT_JOIN punctual_outbox waiting FORCE INDEX (punctual_outbox_by_name)
    ON waiting.name = names.name AND waiting.refused = 0
ORDER BY names.first_id, waiting.id
LIMIT ?
