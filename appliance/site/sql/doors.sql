-- All that a door can do beyond reading its own people. Assume that the caller is a thief.

CREATE SCHEMA door;

CREATE FUNCTION door.name() RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    mine text := (SELECT name FROM site.doors WHERE role = session_user);
BEGIN
    IF mine IS NULL THEN
        RAISE insufficient_privilege USING MESSAGE = 'this door is not a member of the site';
    END IF;
    RETURN mine;
END $$;

CREATE FUNCTION door.groups() RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    mine text := door.name();
BEGIN
    RETURN ARRAY(SELECT DISTINCT group_name FROM rules WHERE door IS NULL OR door = mine);
END $$;

CREATE FUNCTION door.withdrawn_hands() RETURNS SETOF text LANGUAGE sql STABLE AS $$
    SELECT hand_key FROM site.withdrawals WHERE door = (SELECT door.name())
$$;

-- A year that cannot be shown would break the log for everyone who reads it.
CREATE FUNCTION site.is_a_time(seconds numeric) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT seconds BETWEEN 0 AND 2.5e11
$$;

-- Every door pays the cost that a hash names.
CREATE FUNCTION site.is_a_pin_hash(hash text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT hash ~ '^\$argon2id\$v=19\$m=\d{1,5},t=\d,p=\d\$[\w+/$]{1,200}$'
$$;

CREATE FUNCTION site.is_a_doors_chain(chain text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT chain ~ '^[0-9a-f]{20}(-failed)?$'
$$;

CREATE FUNCTION site.check_is_mine(person text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM memberships WHERE person_key = person AND group_name = ANY (door.groups());
    IF NOT FOUND THEN
        RAISE 'no rule lets the person through this door';
    END IF;
END $$;

-- A dump restored in place makes the table anew, so `epoch` tells an open connection of it.
CREATE FUNCTION door.head()
RETURNS TABLE (format text, epoch oid, revision bigint, policy_revision bigint)
LANGUAGE sql STABLE AS $$
    SELECT version_num, state.tableoid, revision, policy_revision
    FROM site.state, alembic_version
$$;

-- Of people who are not its own, a door learns only the random key, so that it can drop them.
CREATE FUNCTION door.changes(since bigint)
RETURNS TABLE (person_key text, revision bigint, mine boolean, erased_at bigint, proof text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    my_groups text[] := door.groups();
BEGIN
    RETURN QUERY
    SELECT r.person_key, r.revision,
        EXISTS (
            SELECT FROM memberships AS m
            WHERE m.person_key = r.person_key AND m.group_name = ANY (my_groups)
        ),
        e.erased_at, e.proof
    FROM site.revisions AS r LEFT JOIN erasures AS e USING (person_key)
    WHERE r.revision > since;
END $$;

CREATE FUNCTION door.check_in(applied bigint, waiting bigint, suspended bigint)
RETURNS void LANGUAGE sql AS $$
    UPDATE site.doors
    SET last_contact = now(), revision = applied, backlog = waiting, local_suspensions = suspended
    WHERE name = (SELECT door.name())
$$;

CREATE VIEW door.report AS
SELECT name AS door, role IS NOT NULL AS member,
    extract(epoch FROM now() - last_contact)::bigint AS silent_s, backlog,
    (
        SELECT count(*) FROM erasures JOIN site.revisions AS r USING (person_key)
        WHERE r.revision > doors.revision
    ) AS pending_erasures,
    local_suspensions,
    (
        SELECT count(DISTINCT person_key) FROM site.withdrawals JOIN hands ON key = hand_key
        WHERE door = doors.name
    ) AS withdrawals
FROM site.doors;

CREATE FUNCTION door.chains() RETURNS SETOF chains LANGUAGE sql STABLE AS $$
    SELECT chains.* FROM chains JOIN site.origins USING (origin) WHERE door = (SELECT door.name())
$$;

-- Events that the server has already are passed over, so a batch can safely be sent twice.
CREATE FUNCTION door.append_events(chain text, start_seq bigint, start_hash bytea, batch jsonb)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    mine text := door.name();
    known bigint;
BEGIN
    INSERT INTO site.origins SELECT chain, mine WHERE site.is_a_doors_chain(chain)
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        INSERT INTO chains VALUES (chain, start_seq, start_hash, start_seq, start_hash);
    END IF;
    SELECT last_seq INTO known FROM chains JOIN site.origins USING (origin)
    WHERE origin = chain AND door = mine FOR UPDATE OF chains;
    IF NOT FOUND OR EXISTS (
        SELECT FROM jsonb_populate_recordset(NULL::events, batch)
        WHERE origin <> chain OR door <> mine OR NOT site.is_a_time(at_us / 1e6)
    ) THEN
        RAISE 'a door appends only its own events';
    END IF;
    WITH added AS (
        INSERT INTO events
        SELECT * FROM jsonb_populate_recordset(NULL::events, batch) WHERE seq > known
        RETURNING seq, hash
    )
    UPDATE chains SET last_seq = newest.seq, last_hash = newest.hash
    FROM (SELECT * FROM added ORDER BY seq DESC LIMIT 1) AS newest
    WHERE origin = chain;
END $$;

-- An enrolment needs a code that an admin issued. A door that was cut off may bring it a week
-- late; the first door to bring it has an hour to add the other hand or a PIN.
CREATE FUNCTION door.enrol(code text, new_pin_hash text, new_hands jsonb, new_consents jsonb)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    mine text := door.name();
    person text;
    withdrawn text[];
BEGIN
    PERFORM site.this_revision();
    SELECT person_key INTO person FROM enrolment_codes LEFT JOIN site.sittings ON code_key = key
    WHERE key = code AND CASE
        WHEN used_at IS NULL THEN to_timestamp(expires_at) > now() - interval '7 days'
        ELSE door = mine AND began > now() - interval '1 hour'
    END;
    IF NOT FOUND THEN
        RAISE 'its code was used elsewhere, replaced, or expired over a week ago';
    END IF;
    PERFORM site.check_is_mine(person);
    IF jsonb_array_length(new_hands) > 2 OR length(new_hands::text || new_consents::text) > 4e6
        OR NOT site.is_a_pin_hash(new_pin_hash)
    THEN
        RAISE 'that is not an enrolment';
    END IF;

    INSERT INTO site.sittings VALUES (code, mine) ON CONFLICT DO NOTHING;
    UPDATE enrolment_codes SET used_at = extract(epoch FROM now())
    WHERE key = code AND used_at IS NULL;
    UPDATE people SET pin_hash = new_pin_hash WHERE key = person;
    INSERT INTO consents
    SELECT * FROM jsonb_populate_recordset(NULL::consents, new_consents)
    WHERE person_key = person AND site.is_a_time(at)
    ON CONFLICT DO NOTHING;

    withdrawn := ARRAY(SELECT hand_key FROM site.withdrawals);
    DELETE FROM hands WHERE person_key = person AND (
        key = ANY (withdrawn) OR NOT new_hands @> jsonb_build_array(jsonb_build_object('key', key))
    );
    INSERT INTO hands
    SELECT * FROM jsonb_populate_recordset(NULL::hands, new_hands)
    WHERE person_key = person AND key <> ALL (withdrawn) AND site.is_a_time(enrolled_at)
    ON CONFLICT DO NOTHING;
END $$;

-- Only a request: if it erased, one stolen door could wipe every hand of the site.
CREATE FUNCTION door.withdraw(person text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO site.withdrawals SELECT key, door.name() FROM hands WHERE person_key = person
    ON CONFLICT DO NOTHING
$$;

CREATE FUNCTION door.spend_use(person text, token text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM site.this_revision();
    PERFORM site.check_is_mine(person);
    INSERT INTO site.uses SELECT key, left(token, 64) FROM people WHERE key = person AND uses_left > 0
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        UPDATE people SET uses_left = uses_left - 1 WHERE key = person;
    END IF;
END $$;

CREATE FUNCTION door.erase_again(tombstones jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM door.name(), site.this_revision();
    WITH proven AS (
        INSERT INTO erasures
        SELECT * FROM jsonb_populate_recordset(NULL::erasures, tombstones)
        WHERE proof = site.erasure_proof(person_key)
        ON CONFLICT DO NOTHING
        RETURNING person_key
    )
    DELETE FROM people WHERE key IN (SELECT person_key FROM proven);
END $$;

CREATE FUNCTION door.leave() RETURNS void LANGUAGE sql AS $$
    SELECT site.retire_door(door.name())
$$;
