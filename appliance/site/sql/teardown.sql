-- Removes all but the tables, so that an upgraded site has just what a new one has.

DROP SCHEMA IF EXISTS door, masked, last_entries CASCADE;

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP POLICY %I ON %I', policyname, tablename)
        FROM pg_policies WHERE schemaname = 'public'
        UNION ALL
        SELECT format('DROP VIEW IF EXISTS site.%I CASCADE', viewname)
        FROM pg_views WHERE schemaname = 'site'
        UNION ALL
        SELECT format('DROP FUNCTION IF EXISTS %s CASCADE', oid::regprocedure)
        FROM pg_proc WHERE pronamespace = 'site'::regnamespace
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

REVOKE ALL ON ALL TABLES IN SCHEMA public, site FROM {door}, {auditor}, {enroller}, {owner};
REVOKE ALL ON SCHEMA site FROM {door}, {auditor}, {enroller}, {owner};
