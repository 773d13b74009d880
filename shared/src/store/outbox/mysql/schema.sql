-- The application writes operation, name and body, and leaves the other columns to their defaults.
CREATE TABLE punctual_outbox (
    id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    operation   VARCHAR(32) NOT NULL,   -- put, cancel, put_event or cancel_event
    name        VARCHAR(255) NOT NULL,  -- the key of the notification or the event
    body        LONGTEXT,               -- JSON
    error       TEXT,                   -- why punctual refused the row
    uuid        CHAR(36) NOT NULL DEFAULT (UUID()),
    create_time DATETIME(6) NOT NULL DEFAULT (UTC_TIMESTAMP(6)),
    refused     BOOLEAN AS (error IS NOT NULL) STORED,
    INDEX punctual_outbox_waiting (refused, id),
    INDEX punctual_outbox_by_name (name, refused, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
