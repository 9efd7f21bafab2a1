-- What only doors of format 1 call, so that a site can be upgraded one door at a time.

CREATE FUNCTION door.withdraw(person text) RETURNS void LANGUAGE sql AS $$
    SELECT site.revoke('withdrawal', person, 'withdrawn', door => door.name())
    FROM hands WHERE person_key = person AND key NOT IN (SELECT door.withdrawn_hands()) LIMIT 1
$$;

CREATE FUNCTION door.spend_use(person text, token text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM site.this_revision();
    PERFORM site.check_is_mine(person);
    INSERT INTO site.uses SELECT key, left(token, 64) FROM people WHERE key = person AND uses_left > 0
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        PERFORM site.spend_use(person);
    END IF;
END $$;

CREATE FUNCTION door.erase_again(tombstones jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT door.revoke(jsonb_agg(jsonb_build_object(
        'kind', 'erasure', 'key', person_key, 'subject', person_key, 'at', erased_at,
        'lifted', false, 'proof', proof
    )))
    FROM jsonb_to_recordset(tombstones) AS t (person_key text, erased_at bigint, proof text)
    WHERE NOT site.is_erased(person_key)
$$;
