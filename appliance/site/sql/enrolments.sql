-- An enrolment that a door brings, perhaps late. Assume that the caller is a thief.

-- A code must have been issued by an admin. A door that was cut off may bring it a week late; the
-- first door to bring it has an hour to add the other hand or a PIN.
CREATE FUNCTION site.use_code(code text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    mine text := door.name();
    person text;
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
    INSERT INTO site.sittings VALUES (code, mine) ON CONFLICT DO NOTHING;
    UPDATE enrolment_codes SET used_at = extract(epoch FROM now())
    WHERE key = code AND used_at IS NULL;
    RETURN person;
END $$;

-- What was taken from the person that the door had not heard of. A door of format 1 names
-- nothing that it has seen, and no door sees another's own, so there its last contact counts.
CREATE FUNCTION site.unseen(person text, seen text[]) RETURNS SETOF revocations
LANGUAGE sql STABLE AS $$
    SELECT r.* FROM revocations AS r, site.doors AS me
    WHERE me.role = session_user AND subject = person AND NOT lifted AND CASE
        WHEN r.door = me.name THEN false
        WHEN r.door IS NULL AND seen IS NOT NULL THEN (key = ANY (seen)) IS NOT TRUE
        ELSE r.revision > me.revision
    END
$$;

-- Consents are ordered by time alone, so the new ones must come after the last.
-- Returns the newest answer among them.
CREATE FUNCTION site.add_consents(person text, offered jsonb) RETURNS text LANGUAGE sql AS $$
    WITH added AS (
        INSERT INTO consents
        SELECT key, person, greatest(
            at,
            (SELECT max(at) FROM consents WHERE person_key = person) + row_number() OVER (ORDER BY at)
        ), answer, notice_version
        FROM jsonb_populate_recordset(NULL::consents, offered) AS fresh
        WHERE person_key = person AND site.is_a_time(at)
            AND NOT EXISTS (SELECT FROM consents WHERE key = fresh.key)
            AND NOT EXISTS (SELECT FROM revocations WHERE key = fresh.key)
        RETURNING at, answer
    )
    SELECT answer FROM added ORDER BY at DESC LIMIT 1
$$;

-- Returns what it left out, because that was taken away while the door could not know.
CREATE FUNCTION door.enrol(
    code text, new_pin_hash text, new_hands jsonb, new_consents jsonb, seen text[] DEFAULT NULL
) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    person text := site.use_code(code);
    taken text[] := ARRAY(
        SELECT CASE kind WHEN 'hand' THEN 'hand ' || item ELSE kind END FROM site.unseen(person, seen)
    );
    hand hands;
BEGIN
    IF jsonb_array_length(new_hands) > 2 OR length(new_hands::text || new_consents::text) > 4e6
        OR NOT site.is_a_pin_hash(new_pin_hash)
    THEN
        RAISE 'that is not an enrolment';
    END IF;

    IF NOT 'withdrawal' = ANY (taken) THEN
        IF jsonb_array_length(new_hands) = 0 THEN
            IF site.add_consents(person, new_consents) = 'declined' THEN
                PERFORM site.revoke('withdrawal', person, 'declined');
            END IF;
        END IF;
        -- The code shows that an admin has dealt with the person, so it confirms their withdrawal.
        PERFORM site.revoke(kind, subject, min(item)) FROM revocations
        WHERE subject = person AND kind = 'withdrawal' AND door IS NOT NULL AND NOT lifted
        GROUP BY kind, subject;
        PERFORM site.add_consents(person, new_consents);
    END IF;

    FOR hand IN
        SELECT * FROM jsonb_populate_recordset(NULL::hands, new_hands) AS fresh
        WHERE person_key = person AND site.is_a_time(enrolled_at)
            AND NOT EXISTS (SELECT FROM hands WHERE key = fresh.key)
    LOOP
        IF taken && ARRAY['withdrawal', 'hand ' || hand.side] THEN
            RETURN NEXT 'hand ' || hand.side;
            CONTINUE;
        END IF;
        PERFORM site.revoke('hand', person, hand.side)
        WHERE EXISTS (SELECT FROM hands WHERE person_key = person AND side = hand.side) OR EXISTS (
            SELECT FROM revocations
            WHERE subject = person AND kind = 'hand' AND door IS NOT NULL AND NOT lifted
        );
        hand.edition := coalesce(hand.edition, 1);
        INSERT INTO hands SELECT hand.*;
        -- A door that has not heard of another's withdrawal sees no need for a new consent.
        INSERT INTO consents
        SELECT site.new_key(), person, last.at + 1, 'accepted', (
            SELECT notice_version FROM jsonb_populate_recordset(NULL::consents, new_consents)
            ORDER BY at DESC LIMIT 1
        )
        FROM (SELECT * FROM consents WHERE person_key = person ORDER BY at DESC LIMIT 1) AS last
        WHERE last.answer <> 'accepted';
    END LOOP;

    IF new_pin_hash <> (SELECT coalesce(pin_hash, '') FROM people WHERE key = person) THEN
        IF 'pin' = ANY (taken) THEN
            RETURN NEXT 'PIN';
        ELSE
            PERFORM site.revoke('pin', person);
            UPDATE people SET pin_hash = new_pin_hash WHERE key = person;
        END IF;
    END IF;
END $$;
