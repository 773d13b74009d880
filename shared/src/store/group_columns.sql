-- The columns that find.sql and claim.sql add for a notification `n` and its delivery `d`: what it shares with others,
-- and what its group has been told since. A row that has no group and shares no text costs no lookup.
CASE WHEN n.text_id IS NOT NULL THEN (SELECT texts FROM shared_text t WHERE t.id = n.text_id) END AS shared_texts,
-- One that has been sent, or has ended for good, keeps the words that it had then.
CASE WHEN n.group_name IS NOT NULL AND NOT d.erased THEN (
    SELECT c.wording FROM correction c
    WHERE c.group_name = n.group_name AND c.app = n.app AND c.owner = n.owner AND c.revision > coalesce(n.revision, 0)
        AND c.revision <= CASE WHEN d.status = 'SENT' OR d.status = 'SENDING' AND d.accepted_attempt = d.attempts
                               THEN coalesce(d.sent_revision, 0)
                               WHEN d.status IN ('CANCELLED', 'EXPIRED') THEN d.finish_time ELSE 9223372036854775807 END
    ORDER BY c.revision DESC LIMIT 1) END AS correction,
-- The lane that heeds its group's pause, or else its rate.
CASE WHEN n.group_name IS NOT NULL AND d.status = 'SENDING' THEN (
    SELECT g.lane_group FROM group_state g
    WHERE g.group_name = n.group_name AND g.app = n.app AND g.owner IN (n.owner, '*') AND (g.paused OR g.rate IS NOT NULL)
    ORDER BY g.paused DESC, g.owner = '*' LIMIT 1) END AS required_lane_group,
-- True for a pause, and false for a rate.
CASE WHEN n.group_name IS NOT NULL AND d.status = 'PENDING' THEN (
    SELECT g.paused FROM group_state g
    WHERE g.group_name = n.group_name AND g.app = n.app AND g.owner IN (n.owner, '*') AND (g.paused OR g.rate IS NOT NULL)
    ORDER BY g.paused DESC LIMIT 1) END AS group_hold
