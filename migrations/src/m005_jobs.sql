-- JSON: the firings that a fixed delay or an overlap rule waits for. NULL for a schedule that has neither.
ALTER TABLE schedule ADD COLUMN runs TEXT;

-- The last attempt that was answered with 202 and left open, and when it began. While that is the latest attempt of a
-- SENDING row, `lease_until` is the time by which its app must report.
ALTER TABLE delivery ADD COLUMN accepted_attempt INTEGER;
ALTER TABLE delivery ADD COLUMN accepted_start_time BIGINT;
