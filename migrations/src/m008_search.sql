-- With the key first, the index also serves a search that knows neither the app nor the owner.
DROP INDEX notification_by_key;
CREATE UNIQUE INDEX notification_by_key ON notification (caller_key, app, owner) WHERE caller_key IS NOT NULL;
