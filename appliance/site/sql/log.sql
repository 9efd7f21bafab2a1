-- Admins' commands write their own events, so the server checks each one. Assume an SQL client.

-- The same bytes as `chain.py` hashes: compact JSON in ASCII.
CREATE FUNCTION site.link(previous bytea, event events) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    line text := array_to_json(ARRAY[
        to_json(event.origin), to_json(event.seq), to_json(event.at_us), to_json(event.door),
        to_json(event.kind), to_json(event.person_key), to_json(event.actor),
        to_json(event.detail), to_json(event.score), to_json(event.flags)
    ]);
    code int;
BEGIN
    WHILE line ~ '[^ -~]' LOOP
        code := ascii(substring(line FROM '[^ -~]'));
        line := replace(line, chr(code), CASE
            WHEN code < 65536 THEN '\u' || lpad(to_hex(code), 4, '0')
            ELSE '\u' || to_hex(55232 + code / 1024) || '\u' || to_hex(56320 + code % 1024)
        END);
    END LOOP;
    RETURN sha256(previous || convert_to(line, 'UTF8'));
END $$;

CREATE FUNCTION site.check_admin_event() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    head chains := (SELECT chains FROM chains WHERE origin = NEW.origin);
    previous bytea := CASE NEW.seq - 1
        WHEN head.trimmed_seq THEN head.trimmed_hash
        ELSE (SELECT hash FROM events WHERE origin = NEW.origin AND seq = NEW.seq - 1)
    END;
    is_own boolean := CASE
        WHEN (NEW.origin, NEW.kind) IN (('site', 'admin'), ('site-failed', 'failed'))
        THEN NEW.actor = session_user::text
        -- What 'site tidy' notes of each person whom it erases.
        WHEN (NEW.origin, NEW.kind) = ('site', 'system') THEN NEW.actor IS NULL AND EXISTS (
            SELECT FROM revocations
            WHERE subject = NEW.person_key AND kind = 'erasure' AND xmin = pg_current_xact_id()::xid
        )
    END;
BEGIN
    IF (
        is_own AND NEW.score IS NULL AND NEW.seq <= head.last_seq
        AND NEW.at_us / 1e6
            BETWEEN extract(epoch FROM now()) - 60 AND extract(epoch FROM clock_timestamp()) + 60
        AND NEW.hash = site.link(previous, NEW)
    ) IS NOT TRUE THEN
        RAISE insufficient_privilege
        USING MESSAGE = 'an admin logs only their own commands, as they happen';
    END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER own AFTER INSERT ON events INITIALLY DEFERRED
FOR EACH ROW WHEN (NEW.origin LIKE 'site%') EXECUTE FUNCTION site.check_admin_event();

-- A door's chains are open to that door, and to the transaction in which it brings its history.
CREATE VIEW site.open_chains AS
SELECT origin FROM site.origins JOIN site.doors ON name = door
WHERE role = session_user OR (role IS NOT NULL AND doors.xmin = pg_current_xact_id()::xid);

CREATE FUNCTION site.check_door_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM added WHERE origin NOT LIKE 'site%' AND origin NOT IN (TABLE site.open_chains);
    IF FOUND THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a door adds to its log';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER doors AFTER INSERT ON events REFERENCING NEW TABLE AS added
EXECUTE FUNCTION site.check_door_events();

CREATE FUNCTION site.check_head() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    newest record;
BEGIN
    SELECT seq, hash INTO newest FROM events WHERE origin = NEW.origin ORDER BY seq DESC LIMIT 1;
    IF NEW.origin NOT IN (TABLE site.open_chains) AND (
        (NEW.last_seq, NEW.last_hash) IS DISTINCT FROM (newest.seq, newest.hash)
        OR (TG_OP = 'INSERT' AND NEW.trimmed_seq <> 0)
    ) THEN
        RAISE insufficient_privilege USING MESSAGE = 'a chain ends at its newest event';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER head AFTER INSERT OR UPDATE OF last_seq, last_hash ON chains
FOR EACH ROW EXECUTE FUNCTION site.check_head();

-- A day and 100 events are the least that the retention settings can keep. An event that is
-- stamped in the future says nothing about its age.
CREATE FUNCTION site.check_trim() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM events
    WHERE origin = NEW.origin AND seq = NEW.trimmed_seq AND hash = NEW.trimmed_hash;
    IF NOT FOUND OR EXISTS (
        SELECT FROM events
        WHERE origin = NEW.origin AND seq BETWEEN NEW.last_seq - 99 AND NEW.trimmed_seq
            AND abs(at_us / 1e6 - extract(epoch FROM clock_timestamp())) < 86400
    ) THEN
        RAISE insufficient_privilege USING MESSAGE = 'those events are too recent to delete';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER trim AFTER UPDATE OF trimmed_seq, trimmed_hash ON chains
FOR EACH ROW EXECUTE FUNCTION site.check_trim();

CREATE FUNCTION site.check_deleted_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM removed JOIN chains USING (origin) WHERE seq > trimmed_seq;
    IF FOUND THEN
        RAISE insufficient_privilege USING MESSAGE = 'only ''site tidy'' deletes events';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER oldest AFTER DELETE ON events REFERENCING OLD TABLE AS removed
EXECUTE FUNCTION site.check_deleted_events();

CREATE FUNCTION site.check_change_is_logged() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF session_user IN (SELECT name FROM site.admins) AND NOT EXISTS (
        SELECT FROM chains JOIN events USING (origin)
        WHERE origin = 'site' AND seq = last_seq AND actor = session_user::text
            AND events.xmin = pg_current_xact_id()::xid
    ) THEN
        RAISE insufficient_privilege USING MESSAGE = 'an admin''s change needs its event in the log';
    END IF;
    RETURN NULL;
END $$;

-- Each changing transaction takes one revision.
CREATE CONSTRAINT TRIGGER logged AFTER UPDATE OF revision ON site.state INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION site.check_change_is_logged();
