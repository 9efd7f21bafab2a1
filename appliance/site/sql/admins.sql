-- What admins do beyond changing the shared tables.

CREATE VIEW site.admins AS
SELECT member.rolname::text AS name, kind AS role
FROM site.state, unnest(ARRAY['owner', 'enroller', 'auditor']) AS kind,
    pg_roles AS team, pg_auth_members AS link, pg_roles AS member
WHERE team.rolname = role_prefix || kind AND link.roleid = team.oid AND link.member = member.oid
    -- From PostgreSQL 16 on, whoever makes a role is listed as its member, with the admin option.
    AND NOT link.admin_option;

CREATE FUNCTION site.begin_change() RETURNS void LANGUAGE sql AS $$
    SELECT FROM site.state FOR UPDATE
$$;

-- Passwords arrive as SCRAM verifiers, so that no server log can hold one.
CREATE FUNCTION site.make_login(login text, verifier text, kind text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM site.this_revision();
    EXECUTE format('CREATE ROLE %I LOGIN PASSWORD %L IN ROLE %I',
        login, verifier, (SELECT role_prefix FROM site.state) || kind);
END $$;

CREATE FUNCTION site.end_sessions(login text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Only a role's members may end its sessions.
    EXECUTE format('GRANT %I TO CURRENT_USER', login);
    PERFORM pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE usename = login AND pid <> pg_backend_pid();
END $$;

CREATE FUNCTION site.add_door(new_name text, verifier text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    login text := (SELECT role_prefix FROM site.state) || 'door_' || left(gen_random_uuid()::text, 8);
BEGIN
    INSERT INTO site.doors AS known (name, role) VALUES (new_name, login)
    ON CONFLICT (name) DO UPDATE SET role = login, revision = 0 WHERE known.role IS NULL;
    IF NOT FOUND THEN
        RAISE 'the site has a door named %; give another --name, or use ''site revoke'' first',
            new_name;
    END IF;
    PERFORM site.make_login(login, verifier, 'door');
    EXECUTE format('ALTER ROLE %I CONNECTION LIMIT 8', login);
    RETURN login;
END $$;

-- A door that began from another's backup holds that door's log, and must not take it over.
CREATE FUNCTION site.adopt_chain(chain text, joiner text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO site.origins AS known
    SELECT chain, name FROM site.doors
    WHERE name = joiner AND xmin = pg_current_xact_id()::xid AND site.is_a_doors_chain(chain)
    ON CONFLICT (origin) DO UPDATE SET door = joiner
    WHERE known.door IN (SELECT name FROM site.doors WHERE role IS NULL OR name = joiner);
    RETURN FOUND;
END $$;

-- Returns the role that it had.
CREATE FUNCTION site.retire_door(door text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    login text := (SELECT role FROM site.doors WHERE name = door);
BEGIN
    IF login IS NULL THEN
        RAISE 'no door named % is a member; see ''site status''', door;
    END IF;
    -- A server that was restored from a dump may lack the role.
    IF to_regrole(quote_ident(login)) IS NOT NULL THEN
        PERFORM site.end_sessions(login);
        EXECUTE format('ALTER ROLE %I NOLOGIN', login);
    END IF;
    UPDATE site.doors SET role = NULL WHERE name = door;
    RETURN login;
END $$;

CREATE FUNCTION site.remove_admin(login text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF login NOT IN (SELECT name FROM site.admins) THEN
        RAISE 'the site has no admin named %', login;
    ELSIF login IN (current_user, session_user) THEN
        RAISE 'neither you nor the owner of the database can be removed';
    END IF;
    PERFORM site.end_sessions(login), site.this_revision();
    EXECUTE format('DROP ROLE %I', login);
END $$;
