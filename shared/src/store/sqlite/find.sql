-- The notifications whose ids are in the JSON list $1, each with its delivery and its last failed attempt.
--
-- `destination_hold` and `lane_hold` say what holds back a row that is due by $2: 3 is an outage, 2 a pause, and 1 a limit.
SELECT n.*, d.*, a.code, a.message, a.outcome, (SELECT value FROM mark WHERE name = 'apps') AS apps_version,
       CASE WHEN n.contact IS NOT NULL AND d.status = 'SENDING' THEN (
           SELECT profile FROM contact c WHERE c.app = n.app AND c.id = n.contact) END AS contact_profile,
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
CROSS JOIN notification n ON n.id = d.id
LEFT JOIN attempt a
    ON a.notification_id = d.id AND a.number = (SELECT max(number) FROM attempt WHERE notification_id = d.id)
WHERE d.id IN (SELECT unhex(value, '-') FROM json_each($1))
