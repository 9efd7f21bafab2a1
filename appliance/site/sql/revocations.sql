-- The site's record of revocations. Adding one is the only way to take access away.

-- Only the server can make a proof. A door that shows one to a restored server is believed.
CREATE FUNCTION site.sign(message text) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT encode(sha256(convert_to(message || ':' || erasure_secret, 'UTF8')), 'hex')
    FROM site.state
$$;

CREATE FUNCTION site.proof_of(r revocations) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT site.sign(CASE
        -- As format 1 signed its erasures, which doors still hold.
        WHEN (r.kind, r.key, r.lifted) = ('erasure', r.subject, false) THEN r.subject
        ELSE jsonb_build_array(r.key, r.kind, r.subject, r.item, r.day, r.uses, r.lifted)::text
    END)
    WHERE r.door IS NULL
$$;

CREATE FUNCTION site.stamp_revocation() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.lifted := NEW.lifted OR coalesce(OLD.lifted, false);
    NEW.revision := site.this_revision();
    NEW.proof := site.proof_of(NEW);
    RETURN NEW;
END $$;

CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON revocations
FOR EACH ROW EXECUTE FUNCTION site.stamp_revocation();

CREATE FUNCTION site.enforce_revocations() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    kinds text[] := ARRAY(SELECT DISTINCT kind FROM added WHERE door IS NULL AND NOT lifted);
BEGIN
    {enforcement}
    IF 'door' = ANY (kinds) THEN
        PERFORM site.retire_door(name) FROM site.doors JOIN added ON subject = role
        WHERE kind = 'door' AND door IS NULL AND NOT lifted;
    END IF;
    -- What one door took away is now gone everywhere, and its successor may work at that door.
    UPDATE revocations AS own SET lifted = true FROM added
    WHERE added.door IS NULL AND NOT added.lifted
        AND own.subject = added.subject AND own.door IS NOT NULL AND NOT own.lifted
        AND CASE added.kind
            WHEN 'erasure' THEN true
            WHEN 'withdrawal' THEN own.kind IN ('withdrawal', 'hand')
            WHEN 'hand' THEN (own.kind, own.item) = ('hand', added.item)
            ELSE own.kind = added.kind AND own.kind IN ('pin', 'card')
        END;
    RETURN NULL;
END $$;

CREATE TRIGGER enforce AFTER INSERT ON revocations REFERENCING NEW TABLE AS added
EXECUTE FUNCTION site.enforce_revocations();

-- A card that is given where the site has none replaces nothing, so no revocation says so.
CREATE FUNCTION site.card_given() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE revocations SET lifted = true
    WHERE subject = NEW.key AND kind = 'card' AND door IS NOT NULL AND NOT lifted;
    RETURN NULL;
END $$;

CREATE TRIGGER card AFTER UPDATE OF card ON people FOR EACH ROW
WHEN (OLD.card IS NULL AND NEW.card IS NOT NULL) EXECUTE FUNCTION site.card_given();

CREATE FUNCTION site.new_key() RETURNS text LANGUAGE sql AS $$
    SELECT left(md5(gen_random_uuid()::text), 20)
$$;

CREATE FUNCTION site.revoke(
    kind text, subject text, item text DEFAULT NULL, uses int DEFAULT NULL, door text DEFAULT NULL
) RETURNS void LANGUAGE sql AS $$
    INSERT INTO revocations (key, kind, subject, item, uses, at, door, lifted)
    VALUES (site.new_key(), kind, subject, item, uses, extract(epoch FROM now()), door, false)
$$;

CREATE FUNCTION site.is_erased(person text) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM revocations WHERE subject = person AND kind = 'erasure' AND door IS NULL
    )
$$;
