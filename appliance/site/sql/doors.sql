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
    SELECT hands.key FROM revocations JOIN hands ON person_key = subject
    WHERE kind = 'withdrawal' AND door = (SELECT door.name()) AND NOT lifted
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

-- `format` is that of the oldest doors that this server still serves.
-- A dump restored in place makes the table anew, so `epoch` tells an open connection of it.
CREATE FUNCTION door.head()
RETURNS TABLE (format text, epoch oid, revision bigint, policy_revision bigint)
LANGUAGE sql STABLE AS $$
    SELECT '1', tableoid, revision, policy_revision FROM site.state
$$;

-- Of people who are not its own, a door learns only the random key, so that it can drop them.
-- The last two columns are for doors of format 1.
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
        e.at, CASE WHEN e.at IS NOT NULL THEN site.sign(r.person_key) END
    FROM site.revisions AS r LEFT JOIN (
        SELECT subject, min(at) AS at FROM revocations
        WHERE kind = 'erasure' AND door IS NULL AND revocations.revision > since GROUP BY subject
    ) AS e ON subject = r.person_key
    WHERE r.revision > since;
END $$;

CREATE FUNCTION door.revocations(since bigint) RETURNS SETOF revocations
LANGUAGE sql STABLE SET plan_cache_mode = force_custom_plan AS $$
    SELECT * FROM revocations
    WHERE revision > since AND coalesce(door, (SELECT door.name())) = (SELECT door.name())
$$;

-- Without a proof, a revocation holds at the caller alone: otherwise one stolen door could shut
-- everyone out of the site. Returns the keys of those that the server now has.
CREATE FUNCTION door.revoke(batch jsonb) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    mine text := door.name();
    offered revocations;
    known revocations;
BEGIN
    FOR offered IN SELECT * FROM jsonb_populate_recordset(NULL::revocations, batch) LOOP
        CONTINUE WHEN (CASE WHEN offered.door IS NULL
            THEN offered.proof = site.proof_of(offered)
            ELSE offered.door = mine AND offered.kind = ANY ({kinds_at_one_door})
        END) IS NOT TRUE;
        SELECT * INTO known FROM revocations WHERE key = offered.key;
        IF NOT FOUND THEN
            IF offered.door = mine AND offered.kind = 'use' AND NOT offered.lifted THEN
                PERFORM site.spend_use(offered.subject);
            END IF;
            offered.lifted := offered.lifted OR (
                offered.door IS NOT NULL
                AND (offered.kind = 'use' OR site.is_erased(offered.subject))
            );
            offered.at_site := false;
            INSERT INTO revocations SELECT offered.*;
        ELSIF offered.lifted AND NOT known.lifted AND known.door IS NOT DISTINCT FROM offered.door
        THEN
            UPDATE revocations SET lifted = true WHERE key = offered.key;
        END IF;
        RETURN NEXT offered.key;
    END LOOP;
END $$;

CREATE FUNCTION site.spend_use(person text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM site.this_revision();
    PERFORM site.revoke('use', key, uses => uses_left - 1) FROM people
    WHERE key = person AND uses_left > 0
        AND key IN (SELECT person_key FROM memberships WHERE group_name = ANY (door.groups()));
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
        SELECT count(*) FROM revocations AS r
        WHERE kind = 'erasure' AND r.door IS NULL AND r.revision > doors.revision
    ) AS pending_erasures,
    local_suspensions, own.withdrawals, own.revocations
FROM site.doors, LATERAL (
    SELECT count(DISTINCT subject) FILTER (WHERE kind = 'withdrawal') AS withdrawals,
        count(*) FILTER (WHERE kind <> 'withdrawal') AS revocations
    FROM revocations WHERE door = doors.name AND NOT lifted
) AS own;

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

CREATE FUNCTION door.leave() RETURNS void LANGUAGE sql AS $$
    SELECT site.revoke('door', site.retire_door(door.name()), 'left')
$$;
