-- The site's own tables in format 1. Each later format is a step from the one before.

CREATE SCHEMA site;

CREATE TABLE site.state (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    role_prefix text NOT NULL,
    -- Sealed with the site's key, which the server never has.
    key_check bytea NOT NULL,
    erasure_secret text NOT NULL DEFAULT gen_random_uuid() || '' || gen_random_uuid(),
    revision bigint NOT NULL DEFAULT 0,
    policy_revision bigint NOT NULL DEFAULT 0,
    writer xid8
);

-- When anything about a person last changed. The row outlives the person.
CREATE TABLE site.revisions (person_key text PRIMARY KEY, revision bigint NOT NULL);
CREATE INDEX ON site.revisions (revision);

CREATE TABLE site.doors (
    name text PRIMARY KEY,
    -- Null once the door has left or was revoked.
    role name UNIQUE,
    last_contact timestamptz,
    revision bigint NOT NULL DEFAULT 0,
    backlog bigint NOT NULL DEFAULT 0,
    local_suspensions bigint NOT NULL DEFAULT 0
);

CREATE TABLE site.origins (origin text PRIMARY KEY, door text NOT NULL REFERENCES site.doors);

CREATE TABLE site.sittings (
    code_key text PRIMARY KEY REFERENCES enrolment_codes ON DELETE CASCADE,
    door text NOT NULL,
    began timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE site.withdrawals (
    hand_key text REFERENCES hands ON DELETE CASCADE,
    door text,
    PRIMARY KEY (hand_key, door)
);

CREATE TABLE site.uses (
    person_key text REFERENCES people ON DELETE CASCADE,
    token text,
    PRIMARY KEY (person_key, token)
);
