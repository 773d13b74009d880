-- Without a key, a table that is published for logical replication would refuse every DELETE.
ALTER TABLE group_count_change REPLICA IDENTITY FULL;

-- It runs once for a statement, however many rows that changes.
CREATE FUNCTION count_group_members() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        -- An update may take a row's key away, but gives none.
        IF NOT EXISTS (SELECT FROM old_rows WHERE count_key IS NOT NULL) THEN
            RETURN NULL;
        END IF;
        INSERT INTO group_count_change SELECT count_key, status, coalesce(lateness, 0), -count(*)
        FROM old_rows WHERE count_key IS NOT NULL GROUP BY 1, 2, 3;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO group_count_change SELECT count_key, status, coalesce(lateness, 0), count(*)
        FROM new_rows WHERE count_key IS NOT NULL GROUP BY 1, 2, 3;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER count_inserted AFTER INSERT ON delivery REFERENCING NEW TABLE AS new_rows
    FOR EACH STATEMENT EXECUTE FUNCTION count_group_members();
CREATE TRIGGER count_updated AFTER UPDATE ON delivery REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
    FOR EACH STATEMENT EXECUTE FUNCTION count_group_members();
CREATE TRIGGER count_deleted AFTER DELETE ON delivery REFERENCING OLD TABLE AS old_rows
    FOR EACH STATEMENT EXECUTE FUNCTION count_group_members();
