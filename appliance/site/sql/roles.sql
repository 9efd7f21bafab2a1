-- Who may do what. Roles belong to the whole server, so each site's have a prefix of their own.

REVOKE ALL ON DATABASE {database} FROM PUBLIC;
GRANT CONNECT ON DATABASE {database} TO {door}, {auditor}, {enroller}, {owner};
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA site, door FROM PUBLIC;

DO $$
DECLARE
    signature regprocedure;
BEGIN
    FOR signature IN
        SELECT oid FROM pg_proc WHERE pronamespace IN ('site'::regnamespace, 'door'::regnamespace)
    LOOP
        EXECUTE format(
            'ALTER FUNCTION %s SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp',
            signature
        );
    END LOOP;
END $$;

-- A door reads, and changes nothing but through the functions of its schema.
GRANT USAGE ON SCHEMA door TO {door}, {auditor}, {enroller}, {owner};
GRANT SELECT ON door.report TO {door}, {auditor}, {enroller}, {owner};
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA door TO {door};
GRANT SELECT ON people, memberships, hands, consents, enrolment_codes, groups, rules, holidays, options
TO {door};

CREATE POLICY door ON memberships FOR SELECT TO {door}
USING (group_name = ANY ((SELECT door.groups())::text[]));
-- Each of these subqueries is itself narrowed by the policy above. Written with EXISTS, it would be
-- planned as a hash of all memberships, built again for each page that a door fetches.
CREATE POLICY door ON people FOR SELECT TO {door}
USING ((SELECT true FROM memberships WHERE person_key = people.key LIMIT 1));
CREATE POLICY door ON consents FOR SELECT TO {door}
USING ((SELECT true FROM memberships WHERE person_key = consents.person_key LIMIT 1));
CREATE POLICY door ON enrolment_codes FOR SELECT TO {door}
USING ((SELECT true FROM memberships WHERE person_key = enrolment_codes.person_key LIMIT 1));
CREATE POLICY door ON hands FOR SELECT TO {door}
USING (
    (SELECT true FROM memberships WHERE person_key = hands.person_key LIMIT 1)
    AND key NOT IN (SELECT door.withdrawn_hands())
);
CREATE POLICY door ON rules FOR SELECT TO {door}
USING (coalesce(door, (SELECT door.name())) = (SELECT door.name()));

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY
        ARRAY['people', 'memberships', 'hands', 'consents', 'enrolment_codes', 'rules']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY admins ON %I TO {auditor}, {enroller}, {owner} USING (true)', name);
    END LOOP;
END $$;

-- Each admin gets what the commands of their role need. log.sql checks what they write to the log.
GRANT USAGE ON SCHEMA site, masked TO {auditor}, {enroller}, {owner};
GRANT EXECUTE ON FUNCTION site.begin_change TO {auditor}, {enroller}, {owner};
GRANT SELECT
ON masked.people, memberships, consents, groups, rules, holidays, options, chains, site.admins
TO {auditor}, {enroller}, {owner};
-- The store's queries name a door's own tables, which stay empty here.
GRANT SELECT ON alembic_version, device, secrets TO {auditor}, {enroller}, {owner};
GRANT SELECT (key, person_key, side, enrolled_at, edition) ON hands TO {auditor}, {enroller}, {owner};
GRANT INSERT ON events TO {auditor}, {enroller}, {owner};
GRANT INSERT, UPDATE (last_seq, last_hash) ON chains TO {auditor}, {enroller}, {owner};

GRANT SELECT ON events TO {auditor}, {owner};
ALTER TABLE chains ENABLE ROW LEVEL SECURITY;
CREATE POLICY readers ON chains TO {auditor}, {owner} USING (true);
CREATE POLICY enroller ON chains TO {enroller} USING (origin LIKE 'site%');
GRANT USAGE ON SCHEMA last_entries TO {enroller};
GRANT SELECT ON last_entries.events TO {enroller};

GRANT INSERT, UPDATE (name, card, suspended, valid_from, valid_until, pin_hash) ON masked.people
TO {enroller}, {owner};
GRANT SELECT, INSERT, DELETE ON memberships, enrolment_codes TO {enroller}, {owner};

-- People, hands, groups and rules go only through a revocation.
GRANT SELECT (key, kind, subject, item, day, uses, at, door, lifted, revision) ON revocations
TO {auditor}, {enroller}, {owner};
GRANT INSERT, UPDATE (lifted) ON revocations TO {enroller}, {owner};
ALTER TABLE revocations ENABLE ROW LEVEL SECURITY;
CREATE POLICY readers ON revocations FOR SELECT TO {auditor}, {enroller}, {owner} USING (true);
CREATE POLICY enroller_takes ON revocations FOR INSERT TO {enroller} WITH CHECK (
    door IS NULL AND kind IN (
        'suspension', 'withdrawal', 'first-day', 'last-day', 'pin', 'card', 'code', 'membership'
    )
);
CREATE POLICY owner_takes ON revocations FOR INSERT TO {owner}
WITH CHECK (door IS NULL AND (kind = 'door' OR kind = ANY ({kinds_at_one_door})));
CREATE POLICY admins_lift ON revocations FOR UPDATE TO {enroller}, {owner}
USING (door IS NULL AND kind IN ('suspension', 'first-day', 'last-day', 'membership'));
CREATE POLICY owner_confirms ON revocations FOR UPDATE TO {owner} USING (door IS NOT NULL);

GRANT INSERT ON groups, rules TO {owner};
GRANT INSERT, DELETE ON holidays, options TO {owner};
GRANT DELETE ON events TO {owner};
GRANT UPDATE (trimmed_seq, trimmed_hash) ON chains TO {owner};
GRANT SELECT (key_check) ON site.state TO {owner};
GRANT EXECUTE
ON FUNCTION site.add_door, site.adopt_chain, site.retire_door, site.make_login, site.remove_admin
TO {owner};
