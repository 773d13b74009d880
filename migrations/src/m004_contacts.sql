-- A person. A notification only names one, and the claim reads this row.
CREATE TABLE contact (
    app         {name} NOT NULL,
    id          {name} NOT NULL,
    create_time BIGINT NOT NULL,
    update_time BIGINT NOT NULL,
    profile     TEXT NOT NULL,  -- JSON: `Contact` in the domain
    PRIMARY KEY (app, id)
);

CREATE TABLE template (
    app         {name} NOT NULL,
    name        {name} NOT NULL,
    update_time BIGINT NOT NULL,
    source      TEXT NOT NULL,  -- JSON: its texts in each language
    PRIMARY KEY (app, name)
);

-- JSON: its caps, its retention and the endings that it hears of.
ALTER TABLE app ADD COLUMN rules TEXT;
-- Raised by each change of one of its templates, which tells a process that its copies are old.
ALTER TABLE app ADD COLUMN templates_version BIGINT NOT NULL DEFAULT 0;

ALTER TABLE notification ADD COLUMN contact {name};
ALTER TABLE notification ADD COLUMN template {name};
ALTER TABLE notification ADD COLUMN digest {name};
-- The step before this one in a chain.
ALTER TABLE notification ADD COLUMN parent_id {id};
-- The notification that was snoozed to make this one.
ALTER TABLE notification ADD COLUMN copy_of {id};
-- JSON: the fields that few notifications have, and that no statement looks into.
ALTER TABLE notification ADD COLUMN extras TEXT;
CREATE INDEX notification_by_contact ON notification (contact, app, trigger_time, id) WHERE contact IS NOT NULL;
CREATE INDEX notification_by_template ON notification (template, app, trigger_time) WHERE template IS NOT NULL;
CREATE INDEX notification_by_digest ON notification (digest, contact, app, id) WHERE digest IS NOT NULL;
CREATE INDEX notification_by_parent ON notification (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX notification_by_original ON notification (copy_of) WHERE copy_of IS NOT NULL;

-- Why a cancel was asked for, and by whom. They are set with `cancel_requested`, and so also on a row that got through.
ALTER TABLE delivery ADD COLUMN reason TEXT;
ALTER TABLE delivery ADD COLUMN cancelled_by TEXT;
ALTER TABLE delivery ADD COLUMN changed_by TEXT;
-- JSON: the addresses and the title, where they were settled at sending.
ALTER TABLE delivery ADD COLUMN sent_as TEXT;
ALTER TABLE delivery ADD COLUMN ack_time BIGINT;
-- Its person has been erased, so the result of a send that was under way must keep nothing of them.
ALTER TABLE delivery ADD COLUMN erased BOOLEAN NOT NULL DEFAULT FALSE;

-- Finds the schedules, events, chains and saved answers whose JSON names a person or a template.
CREATE TABLE mention (
    name_hash  BIGINT NOT NULL,
    subject_id {id} NOT NULL,
    PRIMARY KEY (name_hash, subject_id)
) {narrow};
CREATE INDEX mention_by_subject ON mention (subject_id) WHERE subject_id IS NOT NULL;

-- A send that counts against a contact's cap until `expire_time`.
CREATE TABLE cap_use (
    id          {id} NOT NULL PRIMARY KEY,  -- of the notification
    person_hash BIGINT NOT NULL,
    category    {name} NOT NULL,
    time        BIGINT NOT NULL,
    expire_time BIGINT NOT NULL
) {narrow};
CREATE INDEX cap_use_by_person ON cap_use (person_hash) WHERE person_hash IS NOT NULL;
CREATE INDEX cap_use_by_expiry ON cap_use (expire_time) WHERE expire_time IS NOT NULL;

-- A notification that was sent to an inbox, as it was rendered. Numbers are taken under the lock of the mark `inbox`,
-- so they commit in order, which ids do not.
CREATE TABLE inbox_item (
    id       {id} NOT NULL PRIMARY KEY,  -- of the notification
    number   BIGINT NOT NULL,
    time     BIGINT NOT NULL,
    app      {name} NOT NULL,
    contact  {name} NOT NULL,
    category TEXT,
    title    TEXT,
    content  TEXT NOT NULL,
    data     TEXT
);
CREATE UNIQUE INDEX inbox_item_by_number ON inbox_item (number) WHERE number IS NOT NULL;
CREATE INDEX inbox_item_by_contact ON inbox_item (contact, app, number) WHERE contact IS NOT NULL;
INSERT INTO mark (name) VALUES ('inbox');
