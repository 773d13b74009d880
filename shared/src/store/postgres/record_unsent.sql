-- Records attempts that sent nothing, or may not have. The arrays are the sorted ids, and for each its attempt and lease
-- (the fencing token), its new status and due time, its end, the code and outcome of its failure, if it had one, the
-- target of the lane that it moves to, if it does, the reason for which it is cancelled, if it is, that lane's group,
-- and 1 if the attempt does not count against its allowance.
--
-- A cancel that was waiting overrules the new status. An attempt with no failure was never begun, and is given back. Only
-- a row that returns to its old place in line keeps its misfire deadline. record_sent.sql explains `width_bucket`.
WITH given AS MATERIALIZED (
    SELECT $1::text::uuid[] AS ids, $2::text::integer[] AS attempts, $3::text::bigint[] AS leases,
           $4::text::text[] AS statuses, $5::text::bigint[] AS dues, $6::text::bigint[] AS ends,
           $7::text::text[] AS codes, $8::text::text[] AS outcomes, $9::text::bigint[] AS targets,
           $10::text::text[] AS reasons, $11::text::integer[] AS lane_groups, $12::text::integer[] AS spared)
UPDATE delivery d SET (
    status, stage, due, finish_time, last_code, misfire_time, lease_until, attempts, maybe_sent, lane_target, reason,
    lane_group, attempt_base) = (
    SELECT new.status,
           CASE new.status WHEN 'PENDING' THEN 'OPEN' ELSE new.status END,
           CASE new.status WHEN 'PENDING' THEN new.due END,
           CASE new.status WHEN 'PENDING' THEN NULL ELSE new.ended END,
           coalesce(new.code, d.last_code),
           CASE WHEN d.due = new.due THEN d.misfire_time END,
           NULL::bigint,
           d.attempts - (new.code IS NULL)::integer,
           d.maybe_sent OR new.outcome IS NOT DISTINCT FROM 'unknown',
           coalesce(new.target, d.lane_target),
           coalesce(d.reason, new.reason),
           coalesce(new.lane_group, d.lane_group),
           d.attempt_base + new.spared
    FROM (SELECT CASE WHEN d.cancel_requested THEN 'CANCELLED' ELSE statuses[place] END AS status, dues[place] AS due,
                 ends[place] AS ended, codes[place] AS code, outcomes[place] AS outcome, targets[place] AS target,
                 reasons[place] AS reason, lane_groups[place] AS lane_group, spared[place] AS spared
          FROM given, width_bucket(d.id, ids) AS place) new)
WHERE id = ANY((SELECT ids FROM given)::uuid[]) AND status = 'SENDING'
    AND attempts = (SELECT attempts FROM given)[width_bucket(id, (SELECT ids FROM given))]
    AND lease_until = (SELECT leases FROM given)[width_bucket(id, (SELECT ids FROM given))]
RETURNING id, status, due, lane_target, lane_app, lane_group, bulk, erased
