-- The application writes operation, name and body, and leaves the other columns to their defaults.
CREATE TABLE punctual_outbox (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    operation   varchar(32) NOT NULL,   -- put, cancel, put_event or cancel_event
    name        varchar(255) NOT NULL,  -- the key of the notification or the event
    body        text,                   -- JSON
    error       text,                   -- why punctual refused the row
    uuid        uuid NOT NULL DEFAULT gen_random_uuid(),
    create_time timestamptz NOT NULL DEFAULT clock_timestamp() CHECK (isfinite(create_time))
);
CREATE INDEX punctual_outbox_waiting ON punctual_outbox (id) WHERE error IS NULL;
CREATE INDEX punctual_outbox_by_name ON punctual_outbox (name, id) WHERE error IS NULL;
CREATE INDEX punctual_outbox_refused ON punctual_outbox (id) WHERE error IS NOT NULL;
