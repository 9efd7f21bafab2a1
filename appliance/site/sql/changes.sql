-- The triggers that number every change.
-- Every function here and in the other files gets a fixed search path in roles.sql.

-- Writers queue on the one row, so revisions are in the order of commits and a door that asks for
-- "everything after N" misses nothing. The clock keeps a restored server from using a number again.
CREATE FUNCTION site.this_revision() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    fresh bigint;
BEGIN
    UPDATE site.state
    SET revision = greatest(revision + 1, extract(epoch FROM clock_timestamp()) * 1e6),
        writer = pg_current_xact_id()
    WHERE writer IS DISTINCT FROM pg_current_xact_id()
    RETURNING revision INTO fresh;
    IF FOUND THEN
        PERFORM pg_notify('veingate', fresh::text);
    END IF;
    RETURN (SELECT revision FROM site.state);
END $$;

CREATE FUNCTION site.touch(person text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO site.revisions AS known VALUES (person, site.this_revision())
    ON CONFLICT (person_key) DO UPDATE SET revision = excluded.revision
    WHERE known.revision <> excluded.revision;
END $$;

CREATE FUNCTION site.person_changed() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changed record := CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
BEGIN
    IF TG_TABLE_NAME = 'people' THEN
        PERFORM site.touch(changed.key);
    ELSE
        PERFORM site.touch(changed.person_key);
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION site.policy_changed() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    fresh bigint := site.this_revision();
BEGIN
    UPDATE site.state SET policy_revision = fresh WHERE policy_revision <> fresh;
    RETURN NULL;
END $$;

-- A group's first rule for a door brings its members to that door, and its last takes them away.
CREATE FUNCTION site.rule_changed() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changed rules;
BEGIN
    FOREACH changed IN ARRAY ARRAY[OLD, NEW] LOOP
        PERFORM site.touch(person_key) FROM memberships
        WHERE group_name = changed.group_name AND NOT EXISTS (
            SELECT FROM rules AS other
            WHERE other.group_name = changed.group_name AND other.key <> changed.key
                AND (other.door IS NULL OR other.door = changed.door)
                -- Rules added by one statement must not each leave the work to the other.
                AND (TG_OP = 'DELETE' OR other.xmin <> pg_current_xact_id()::xid)
        );
    END LOOP;
    RETURN NULL;
END $$;

CREATE TRIGGER reach AFTER INSERT OR UPDATE OR DELETE ON rules
FOR EACH ROW EXECUTE FUNCTION site.rule_changed();

DO $$
DECLARE
    name text;
    hook text := 'CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON %I '
        'FOR EACH ROW EXECUTE FUNCTION site.%I()';
BEGIN
    FOREACH name IN ARRAY ARRAY['people', 'memberships', 'hands', 'consents', 'enrolment_codes'] LOOP
        EXECUTE format(hook, name, 'person_changed');
    END LOOP;
    FOREACH name IN ARRAY ARRAY['groups', 'rules', 'holidays', 'options'] LOOP
        EXECUTE format(hook, name, 'policy_changed');
    END LOOP;
END $$;
