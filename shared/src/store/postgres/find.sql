-- The notifications with the ids $1, each with its delivery and its last failed attempt.
--
-- Where statistics say that a table is empty, a plain join may be planned as a scan of it for each row, and the plan be
-- kept while the table grows. LATERAL with OFFSET leaves only the lookup by primary key. `(SELECT $1)` hides the
-- array's length, or a small statement would be planned anew each time, which takes longer than running it.
SELECT n.*, d.*, a.code, a.message, a.outcome, (SELECT value FROM mark WHERE name = 'apps') AS apps_version
FROM delivery d
CROSS JOIN LATERAL (SELECT * FROM notification WHERE id = d.id OFFSET 0) n
LEFT JOIN LATERAL (SELECT * FROM attempt WHERE notification_id = d.id ORDER BY number DESC LIMIT 1) a ON TRUE
WHERE d.id = ANY((SELECT $1)::uuid[])
