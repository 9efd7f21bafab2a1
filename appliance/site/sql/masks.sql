-- Views that stand in for tables in an admin's search path, and hide what no command shows.

CREATE SCHEMA masked;

-- A PIN is short enough to be found from its hash, so this shows only who has one.
CREATE VIEW masked.people AS
SELECT key, id, name, number, card, suspended, valid_from, valid_until, visit_starts_at,
    visit_ends_at, uses_left, left(pin_hash, 0) AS pin_hash, added_at
FROM public.people;

CREATE FUNCTION site.edit_person() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.pin_hash <> '' AND NOT site.is_a_pin_hash(NEW.pin_hash) THEN
        RAISE insufficient_privilege USING MESSAGE = 'that is not the hash of a PIN';
    END IF;
    UPDATE public.people
    SET name = NEW.name, card = NEW.card, suspended = NEW.suspended, valid_from = NEW.valid_from,
        valid_until = NEW.valid_until,
        pin_hash = CASE NEW.pin_hash WHEN '' THEN pin_hash ELSE NEW.pin_hash END
    WHERE key = OLD.key AND NEW IS DISTINCT FROM OLD;
    RETURN NEW;
END $$;

CREATE TRIGGER edit INSTEAD OF UPDATE ON masked.people
FOR EACH ROW EXECUTE FUNCTION site.edit_person();

-- Of the log, an enroller sees what 'person show' does: when each person last came in.
CREATE SCHEMA last_entries;

CREATE VIEW last_entries.events WITH (security_barrier) AS
SELECT '' AS origin, 0 AS seq, max(at_us) AS at_us, '' AS door, 'granted' AS kind, person_key,
    NULL AS actor, '' AS detail, NULL::float AS score, NULL AS flags, ''::bytea AS hash
FROM public.events JOIN public.people ON key = person_key
WHERE kind = 'granted'
GROUP BY person_key;
