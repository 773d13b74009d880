-- The notifications whose ids are in the JSON list $1, each with its delivery and its last failed attempt.
SELECT n.*, d.*, a.code, a.message, a.outcome, (SELECT value FROM mark WHERE name = 'apps') AS apps_version
FROM delivery d
CROSS JOIN notification n ON n.id = d.id
LEFT JOIN attempt a
    ON a.notification_id = d.id AND a.number = (SELECT max(number) FROM attempt WHERE notification_id = d.id)
WHERE d.id IN (SELECT unhex(value, '-') FROM json_each($1))
