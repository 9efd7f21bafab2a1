"""An admin's own connection to the site, on which the usual commands run."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, create_engine, event, text
from sqlalchemy.exc import OperationalError

from appliance.access.revocation import REVOKED, Loss, Revocation
from appliance.site.credential import Login
from appliance.site.errors import OUTDATED, OutdatedError, SiteError
from appliance.site.extras import needs_extra
from appliance.site.ports import Say
from appliance.site.revocations import OWN
from appliance.site.server import connect, explained, scram_verifier
from appliance.store.accounts import Role
from appliance.store.errors import BusyError
from appliance.store.migrate import FORMATS, SCHEMA_VERSION
from appliance.store.models import revocations
from appliance.store.revocations.record import STANDS
from appliance.store.store import Store

with needs_extra("site"):
    from psycopg.errors import LockNotAvailable
    from psycopg.rows import dict_row

ORIGIN = "site"
"""The chain of events that admins write."""


class ServerClock:
    """An admin's change must not depend on the clock of the door it was typed at."""

    offset_s = 0.0

    def now_s(self) -> float:
        return time.monotonic() + self.offset_s

    def doubt(self) -> str | None:
        return None


class Office:
    def __init__(self, login: Login, door: str, say: Say) -> None:
        self.login = login
        self._say = say
        engine = create_engine(
            "postgresql+psycopg://",
            creator=lambda: connect(login),
            hide_parameters=True,
            use_native_hstore=False,
        )
        event.listen(engine, "begin", self._begin)
        self._clock = ServerClock()
        self._is_site = self._locked_out = False
        self.store = Store(engine, door=door, origin=ORIGIN, clock=self._clock)
        self.role = Role.OWNER
        self.format = SCHEMA_VERSION

    def identify(self) -> bool:
        """Learn the time and the admin's role. Return whether the database holds a site."""
        ((now_s, self._is_site),) = self.rows(
            "SELECT extract(epoch FROM clock_timestamp()), to_regnamespace('site') IS NOT NULL"
        )
        self._clock.offset_s = float(now_s) - time.monotonic()
        if not self._is_site:
            return False
        found = self.rows(
            "SELECT role, version_num FROM site.admins, alembic_version WHERE name = session_user"
        )
        if not found:
            raise SiteError(f"{self.login.user} is not an admin of the site")
        role, self.format = found[0]
        if self.format not in FORMATS:
            raise SiteError(f"the site has format {self.format}, from a newer release; use that")
        self.role = Role(role)
        return True

    def require_present_format(self) -> None:
        if self.format != SCHEMA_VERSION:
            raise OutdatedError(OUTDATED)

    def witnessed_time_s(self) -> float:
        """The latest time that a door's clock and the server's have both reached."""
        ((at_us,),) = self.rows(
            "SELECT max(at_us) FROM events WHERE origin NOT LIKE 'site%' AND at_us <= :now_us",
            now_us=int(self._clock.now_s() * 1e6),
        )
        return (at_us or 0) / 1e6

    def rows(self, query: str, **parameters: Any) -> list[Any]:
        with self.store.database.reading() as db:
            return list(db.execute(text(query), parameters))

    def change(self, query: str, **parameters: Any) -> Any:
        with self.store.database.writing() as db:
            return db.scalar(text(query), parameters)

    def add_door(self, name: str) -> Login:
        password = secrets.token_urlsafe(32)
        verifier = self._verifier(password)
        user = self.change("SELECT site.add_door(:name, :verifier)", name=name, verifier=verifier)
        return Login(address=self.login.address, user=user, password=password)

    def shut_out(self, name: str) -> Revocation:
        """Return the revocation to record, through which it outlives a restore of the server."""
        # In no transaction of ours: the door could be holding the writers' lock.
        with self.store.database.snapshot() as db:
            db.execution_options(isolation_level="AUTOCOMMIT")
            role = db.scalar(text("SELECT site.retire_door(:name)"), {"name": name})
        return Revocation(Loss.DOOR, role, REVOKED)

    def admins(self) -> list[dict[str, Any]]:
        return [row._asdict() for row in self.rows("SELECT * FROM site.admins ORDER BY name")]

    def add_admin(self, name: str, role: Role, password: str) -> None:
        make = "SELECT site.make_login(:name, :verifier, :role)"
        self.change(make, name=name, verifier=self._verifier(password), role=role.value)

    def set_password(self, password: str) -> None:
        with self.store.database.writing() as db:
            db.exec_driver_sql(f"ALTER ROLE SESSION_USER PASSWORD '{self._verifier(password)}'")

    def remove_admin(self, name: str) -> None:
        self.change("SELECT site.remove_admin(:name)", name=name)

    def unconfirmed(self, door: str | None, kind: Loss | None) -> list[Revocation]:
        """The revocations that hold at one door only."""
        found = self.store.revocations.where(STANDS, revocations.c.door == door if door else OWN)
        return [revocation for revocation in found if kind in (None, revocation.kind)]

    def member_doors(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT door FROM door.report WHERE member")}

    def _verifier(self, password: str) -> str:
        with self.store.database.reading() as db:
            return scram_verifier(driver_of(db), password)

    def _begin(self, db: Connection) -> None:
        options = db.get_execution_options()
        # A read may be feeding a file to the serial line, which a message would spoil.
        driver_of(db).on_silence = self._tell_of_wait if options.get("writing") else None
        if options.get("writing") and self._is_site:
            self._take_turn(db)
        elif not options:
            db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        if self._is_site and "isolation_level" not in options:
            # An enroller adds to the real log, but reads only a view of it.
            narrowed = self.role is Role.ENROLLER and not options
            path = "last_entries, masked, public" if narrowed else "masked, public"
            db.exec_driver_sql(f"SET LOCAL search_path = {path}")

    def _take_turn(self, db: Connection) -> None:
        """A command logs its own failure, which must not wait for the lock all over again."""
        if not self._locked_out:
            try:
                db.exec_driver_sql("SELECT site.begin_change()")
            except OperationalError as error:
                if not isinstance(error.orig, LockNotAvailable):
                    raise
                self._locked_out = True
        if self._locked_out:
            raise BusyError("the site is busy with another long change; try again")

    def _tell_of_wait(self, silent_s: int) -> None:
        self._say(f"Waiting for the site, {silent_s} s...")


def door_report(login: Login) -> list[dict[str, Any]]:
    """How each door is doing. A door may ask this, as may an admin."""
    with connect(login, row_factory=dict_row) as site, explained():
        return site.execute("SELECT * FROM door.report ORDER BY door").fetchall()


def driver_of(db: Connection) -> Any:
    """psycopg's own connection, inside the same transaction."""
    return db.connection.driver_connection


@contextmanager
def open_office(login: Login, door: str, say: Say, *, founding: bool = False) -> Iterator[Office]:
    """`door` is the name that this admin's events carry."""
    office = Office(login, door, say)
    try:
        if office.identify() == founding:
            raise SiteError(
                f"{login.address} holds a site already; use 'site join'"
                if founding
                else f"{login.address} holds no site; 'site init' on a door makes one"
            )
        yield office
        if office.store.audit.buffered:
            raise SiteError("the command ran, but the site's log did not take its event")
    finally:
        office.store.database.engine.dispose()
