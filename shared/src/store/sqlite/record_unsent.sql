-- Records attempts that sent nothing, or may not have. $1 is a JSON list with a list for each: its id, its attempt and
-- lease (the fencing token), its new status and due time, its end, the code and outcome of its failure, if it had one,
-- the target of the lane that it moves to, if it does, the reason for which it is cancelled, if it is, that lane's
-- group, and 1 if the attempt does not count against its allowance.
--
-- A cancel that was waiting overrules the new status. An attempt with no failure was never begun, and is given back. Only
-- a row that returns to its old place in line keeps its misfire deadline.
UPDATE delivery SET
    status       = iif(cancel_requested, 'CANCELLED', new_status),
    stage        = iif(cancel_requested, 'CANCELLED', iif(new_status = 'PENDING', 'OPEN', new_status)),
    due          = iif(new_status = 'PENDING' AND NOT cancel_requested, new_due, NULL),
    finish_time  = iif(new_status = 'PENDING' AND NOT cancel_requested, NULL, ended),
    last_code    = coalesce(code, last_code),
    misfire_time = iif(due = new_due, misfire_time, NULL),
    lease_until  = NULL,
    attempts     = attempts - (code IS NULL),
    attempt_base = attempt_base + spared,
    maybe_sent   = maybe_sent OR outcome IS 'unknown',
    lane_target  = coalesce(new_target, lane_target),
    lane_group   = coalesce(new_group, lane_group),
    reason       = coalesce(reason, new_reason)
FROM (SELECT unhex(value ->> 0, '-') AS given_id, value ->> 1 AS attempt, value ->> 2 AS lease,
             value ->> 3 AS new_status, value ->> 4 AS new_due, value ->> 5 AS ended, value ->> 6 AS code,
             value ->> 7 AS outcome, value ->> 8 AS new_target, value ->> 9 AS new_reason, value ->> 10 AS new_group,
             value ->> 11 AS spared
      FROM jsonb_each($1))
WHERE id = given_id AND status = 'SENDING' AND attempts = attempt AND lease_until = lease
RETURNING id, status, due, lane_target, lane_app, lane_group, bulk, erased
