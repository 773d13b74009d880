-- There is one writer, so the counts are changed in place. An update may take a row's key away, but gives none.
CREATE TRIGGER count_inserted AFTER INSERT ON delivery WHEN NEW.count_key IS NOT NULL BEGIN
    INSERT INTO group_count VALUES (NEW.count_key, NEW.status, coalesce(NEW.lateness, 0), 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER count_updated AFTER UPDATE OF status, count_key ON delivery WHEN OLD.count_key IS NOT NULL BEGIN
    UPDATE group_count SET count = count - 1
    WHERE count_key = OLD.count_key AND status = OLD.status AND lateness = coalesce(OLD.lateness, 0);
    INSERT INTO group_count SELECT NEW.count_key, NEW.status, coalesce(NEW.lateness, 0), 1 WHERE NEW.count_key IS NOT NULL
    ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER count_deleted AFTER DELETE ON delivery WHEN OLD.count_key IS NOT NULL BEGIN
    UPDATE group_count SET count = count - 1
    WHERE count_key = OLD.count_key AND status = OLD.status AND lateness = coalesce(OLD.lateness, 0);
END;
