"""Making a site out of one door, and adding further doors to it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Table, select

from appliance.access.revocation import Loss
from appliance.site.credential import Credential, Login, site_cipher
from appliance.site.errors import SiteError
from appliance.site.office import Office, driver_of, open_office
from appliance.site.ports import Say
from appliance.site.pull import PERSON_PARTS, POLICY_TABLES
from appliance.site.push import for_site
from appliance.site.revocations import NEVER_AT_ONE_DOOR
from appliance.site.schema import install_site
from appliance.site.server import explained
from appliance.site.trust import note_contact
from appliance.store import models
from appliance.store.accounts import Role
from appliance.store.audit import Entry, Kind
from appliance.store.cipher import SealError
from appliance.store.hashing import new_paper_secret
from appliance.store.progress import Progress
from appliance.store.revocations.record import STANDS, unknown_among
from appliance.store.store import Store

OLDEST_SERVER = 15
_KEY_CHECK = "site key check"
_SHARED = models.revocations.c.kind.not_in([str(kind) for kind in NEVER_AT_ONE_DOOR])
_SITE_WIDE = models.revocations.c.door.is_(None)


def found(store: Store, login: Login, name: str, say: Say, progress: Progress) -> str:
    """Make the site with all that the door holds, and return the site secret."""
    secret = new_paper_secret(groups=6)
    with open_office(login, name, say, founding=True) as office, _both(store, office) as (db, site):
        _check_is_empty(office)
        cipher = site_cipher(secret)
        install_site(site, cipher.seal(b"", _KEY_CHECK))
        name = store.rename_door(name)
        for table in reversed(POLICY_TABLES):
            site.execute(table.delete())
        # Before the rows, which are later than they are, and must not be narrowed by them.
        shared = select(models.revocations).where(_SHARED)
        _copy(site, models.revocations, db.execute(shared), progress)
        for table in (*POLICY_TABLES, models.people, *PERSON_PARTS):
            _copy(site, table, db.execute(select(table)), progress)
        hands = (for_site(hand, store, cipher) for hand in db.execute(select(models.hands)))
        _copy(site, models.hands, (list(hand.values()) for hand in hands), progress)
        site.exec_driver_sql("ANALYZE people, memberships, hands, site.revisions")
        _admit(store, office, name, secret, progress)
    return secret


def join(
    store: Store,
    login: Login,
    name: str,
    secret: str,
    say: Say,
    progress: Progress,
    *,
    replace: bool,
) -> None:
    """The site's people and rules take the place of the door's; its log is kept."""
    with open_office(login, name, say) as office:
        office.require_present_format()
        if office.role is not Role.OWNER:
            raise SiteError(
                f"only an owner of the site adds doors; {login.user} is an {office.role}"
            )
        try:
            ((key_check,),) = office.rows("SELECT key_check FROM site.state")
            site_cipher(secret).open(key_check, _KEY_CHECK)
        except SealError:
            raise SiteError("wrong site secret; 'site secret' at another door shows it") from None
        with _both(store, office) as (db, site):
            members = set(site.scalars(select(models.people.c.key)))
            erased = select(models.revocations.c.subject).filter_by(kind=str(Loss.ERASURE))
            strangers = set(db.scalars(select(models.people.c.key))) - members
            strangers -= set(site.scalars(erased))
            if strangers and not replace:
                raise SiteError(
                    f"{len(strangers):,} of this door's people are not in the site. Export them, "
                    "then add --replace to drop them and their hands from this door"
                )
            _admit(store, office, store.rename_door(name), secret, progress)
            _keep_revocations(store, site, members)


def _keep_revocations(store: Store, site: Connection, members: set[str]) -> None:
    """What the door took from the site's people while it was on its own goes on holding here."""
    record = store.revocations
    standing = (r for r in record.where(STANDS, _SHARED) if r.subject in members)
    kept = list(unknown_among(site, standing, _SITE_WIDE))
    # One with a proof may be this very site's, and then it goes back to a server that lost it.
    record.lift_exactly(revocation for revocation in kept if not revocation.proof)
    record.take(revocation._replace(proof=None) for revocation in kept)


@contextmanager
def _both(store: Store, office: Office) -> Iterator[tuple[Connection, Connection]]:
    """The server commits first, so a door never believes in a site that was not made."""
    with store.database.writing() as db, office.store.database.writing() as site, explained():
        yield db, site


def _check_is_empty(office: Office) -> None:
    ((version, encoding, tables, open_to_all, may_make_roles),) = office.rows(
        "SELECT current_setting('server_version_num')::int / 10000,"
        " current_setting('server_encoding'),"
        " (SELECT count(*) FROM pg_tables WHERE schemaname = 'public'),"
        " has_schema_privilege('public', 'public', 'CREATE'),"
        " rolcreaterole OR rolsuper FROM pg_roles WHERE rolname = current_user"
    )
    if version < OLDEST_SERVER:
        raise SiteError(
            f"the server is PostgreSQL {version}; a site needs {OLDEST_SERVER} or newer"
        )
    if encoding != "UTF8":
        raise SiteError(f"the database's encoding is {encoding}; names need ENCODING 'UTF8'")
    if tables:
        raise SiteError(f"{office.login.address} has tables; a site needs an empty database")
    if open_to_all:
        # A door could plant a function there for the site's own functions to call.
        raise SiteError("first run in that database: REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    if not may_make_roles:
        raise SiteError(f"{office.login.user} needs CREATEROLE, to make a role for each door")


def _admit(store: Store, office: Office, name: str, secret: str, progress: Progress) -> None:
    """Give the door its role, and the site the door's history."""
    Credential(login=office.add_door(name), secret=secret).save(store)
    note_contact(store)
    with store.database.writing() as db, office.store.database.writing() as site:
        for chain in db.execute(select(models.chains)).all():
            adopt = "SELECT site.adopt_chain(:origin, :door)"
            if office.change(adopt, origin=chain.origin, door=name):
                _copy_chain(db, site, chain, progress)
        db.execute(models.site_revisions.delete())
        office.store.audit.record(Entry(Kind.ADMIN, "a door joined", actor=office.login.user))


def _copy_chain(db: Connection, site: Connection, chain: Any, progress: Progress) -> None:
    """A door that was a member before has sent part of it."""
    chains, events = models.chains, models.events
    this = chains.c.origin == chain.origin
    known = site.scalar(select(chains.c.last_seq).where(this))
    if known is None:
        site.execute(chains.insert(), chain._asdict())
    elif known < chain.last_seq:
        site.execute(
            chains.update().where(this), {"last_seq": chain.last_seq, "last_hash": chain.last_hash}
        )
    newer = (events.c.origin == chain.origin) & (events.c.seq > (known or 0))
    _copy(site, events, db.execute(select(events).where(newer)), progress)


def _copy(
    site: Connection, table: Table, rows: Iterable[Sequence[Any]], progress: Progress
) -> None:
    columns = ", ".join(column.name for column in table.c)
    with driver_of(site).cursor().copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
            progress(1)
