-- Adds the changes that the triggers have noted to the counts, and deletes them.
--
-- Two of these at once could deadlock, so one that finds the lock taken does nothing. No host or app has the name 2.
WITH moved AS (DELETE FROM group_count_change WHERE (SELECT pg_try_advisory_xact_lock(2)) RETURNING *)
INSERT INTO group_count SELECT count_key, status, lateness, sum(count) FROM moved GROUP BY 1, 2, 3 HAVING sum(count) <> 0
ON CONFLICT (count_key, status, lateness) DO UPDATE SET count = group_count.count + excluded.count
