-- A channel that an app has made. Each change raises the mark `apps`, which tells every process to look here.
CREATE TABLE channel (
    app         {name} NOT NULL,
    name        {name} NOT NULL,
    version     BIGINT NOT NULL,  -- the mark `apps` at its last change
    update_time BIGINT NOT NULL,
    settings    TEXT NOT NULL,    -- JSON: those that may be shown
    hidden      TEXT NOT NULL,    -- JSON: the keys of the others
    secrets     {bytes},          -- JSON: the others, encrypted
    PRIMARY KEY (app, name)
);
