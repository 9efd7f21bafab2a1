"""A site's tables, functions and grants: installing them, and bringing them to this release."""

import re
import secrets
from importlib.resources import files

from sqlalchemy import Connection

from appliance.access.revocation import Loss
from appliance.site.errors import SiteError
from appliance.site.extras import needs_extra
from appliance.site.office import Office, driver_of
from appliance.site.revocations import NEVER_AT_ONE_DOOR
from appliance.site.server import explained
from appliance.store.accounts import Role
from appliance.store.audit import Entry, Kind
from appliance.store.migrate import FORMATS, SCHEMA_VERSION, upgrade
from appliance.store.revocations.enforcement import STATEMENTS

with needs_extra("site"):
    from psycopg import sql

_ROLES = ("door", *map(str, Role))
# Everything but the tables. It holds no data, so each upgrade installs it anew.
_PROGRAM = (
    *("changes", "admins", "revocations", "doors", "enrolments", "older_doors"),
    *("log", "masks", "roles"),
)


def install_site(site: Connection, key_check: bytes) -> None:
    """A new site takes the same steps as an old one, so that the two cannot differ."""
    prefix = f"veingate_{secrets.token_hex(3)}_"
    for role in _ROLES:
        founder = " ROLE CURRENT_USER" if role == Role.OWNER else ""
        site.exec_driver_sql(f"CREATE ROLE {prefix}{role}{founder}")
    _bring_tables(site, FORMATS, prefix)
    state = "INSERT INTO site.state (role_prefix, key_check) VALUES (%s, %s)"
    driver_of(site).execute(state, [prefix, key_check])
    _run(site, _PROGRAM, prefix)


def upgrade_site(office: Office) -> str:
    """All or nothing. Return the format that the site had."""
    ((owner, may),) = office.rows(
        "SELECT nspowner::regrole::text, nspowner::regrole = current_user::text::regrole"
        " FROM pg_namespace WHERE nspname = 'site'"
    )
    if not may:
        raise SiteError(f"only {owner}, who made the site, can upgrade it")
    before = office.format
    with office.store.database.writing() as site, explained():
        site.exec_driver_sql("SET LOCAL search_path = public")
        # Each call of a door starts with one of these, so none is caught halfway.
        site.exec_driver_sql("LOCK TABLE site.state, site.doors")
        prefix = site.exec_driver_sql("SELECT role_prefix FROM site.state").scalar_one()
        _run(site, ("teardown",), prefix)
        _bring_tables(site, FORMATS[FORMATS.index(before) + 1 :], prefix)
        _run(site, _PROGRAM, prefix)
        # The trigger gives what a migration added its proof, and tells the doors of it.
        site.exec_driver_sql("UPDATE revocations SET lifted = lifted WHERE revision = 1")
        detail = f"the site went from format {before} to {SCHEMA_VERSION}"
        office.store.audit.record(Entry(Kind.ADMIN, detail, actor=office.login.user))
    office.format = SCHEMA_VERSION
    return before


def _bring_tables(site: Connection, formats: tuple[str, ...], prefix: str) -> None:
    for step in formats:
        upgrade(site, step)
        _run(site, (f"tables/{step}",), prefix)


def _run(site: Connection, scripts: tuple[str, ...], prefix: str) -> None:
    driver = driver_of(site)
    kinds = ", ".join(f"'{kind}'" for kind in Loss if kind not in NEVER_AT_ONE_DOOR)
    words = {role: sql.Identifier(prefix + role).as_string(driver) for role in _ROLES} | {
        "database": sql.Identifier(driver.info.dbname).as_string(driver),
        "kinds_at_one_door": f"ARRAY[{kinds}]",
        "enforcement": _enforcement(),
    }
    for script in scripts:
        text = (files("appliance.site") / f"sql/{script}.sql").read_text()
        driver.execute(re.sub(r"\{([a-z_]+)\}", lambda blank: words[blank[1]], text))


def _enforcement() -> str:
    """The statements that a door runs on its copy, as part of the server's trigger."""
    blocks = []
    for kind, statements in STATEMENTS.items():
        fresh = f"(SELECT * FROM added WHERE kind = '{kind}' AND door IS NULL AND NOT lifted)"
        body = "; ".join(statement.format(fresh=fresh) for statement in statements)
        blocks.append(f"IF '{kind}' = ANY (kinds) THEN {body}; END IF;")
    return "\n".join(blocks)
