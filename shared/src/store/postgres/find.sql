-- The notifications with the ids $1, each with its delivery and its last failed attempt. No send follows from it,
-- so it leaves out the contact.
--
-- `destination_hold` and `lane_hold` say what holds back a row that is due by $2: 3 is an outage, 2 a pause, and 1 a limit.
--
-- Where statistics say that a table is empty, a plain join may be planned as a scan of it for each row, and the plan be
-- kept while the table grows. LATERAL with OFFSET leaves only the lookup by primary key. `(SELECT $1)` hides the
-- array's length, or a small statement would be planned anew each time, which takes longer than running it.
SELECT n.*, d.*, a.code, a.message, a.outcome, (SELECT value FROM mark WHERE name = 'apps') AS apps_version,
       NULL::text AS contact_profile,
       CASE WHEN d.due <= $2 THEN (
           SELECT max(CASE WHEN s.down_since IS NOT NULL THEN 3 WHEN s.paused_until > $2 THEN 2 END)
           FROM destination_state s WHERE s.destination = d.destination AND s.app IN (0, d.lane_app)) END AS destination_hold,
       CASE WHEN d.due <= $2 AND d.status = 'PENDING' THEN coalesce(
           (SELECT max(CASE WHEN s.down_since IS NOT NULL THEN 3 WHEN s.paused_until > $2 THEN 2 END) FROM destination_state s
            WHERE s.destination IN (d.lane_target, d.lane_target & -4294967296) AND s.app IN (0, d.lane_app)),
           (SELECT CASE WHEN p.next_send_us > ($2 - 1000) * 1000 OR p.holders <> '[]' THEN 1 END FROM destination_pace p
            WHERE p.destination = d.lane_target ORDER BY p.save_second DESC LIMIT 1)) END AS lane_hold,
       {group_columns}
FROM delivery d
CROSS JOIN LATERAL (SELECT * FROM notification WHERE id = d.id OFFSET 0) n
LEFT JOIN LATERAL (SELECT * FROM attempt WHERE notification_id = d.id ORDER BY number DESC LIMIT 1) a ON TRUE
WHERE d.id = ANY((SELECT $1)::uuid[])
