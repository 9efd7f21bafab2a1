"""Transactions, and what the database's errors mean for the door."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from sqlalchemy import Connection, Engine, event
from sqlalchemy.exc import DBAPIError, IntegrityError

from appliance.store.errors import (
    BusyError,
    DamagedError,
    RefusedError,
    StoreError,
    UnwritableError,
)
from appliance.store.sqlite import DAMAGE, DISK_TROUBLE, error_code

WRITE_WAIT_S = 60.0
AT_THE_DOOR_WAIT_S = 3.0
REMEDY = "hands and PINs are refused until an owner runs 'backup restore' or 'store reset'"
_SCRUB_WAIT_MS = 250
_DECISION_TABLES = ("people", "memberships", "rules", "holidays", "options", "revocations")
# secure_delete wipes a row where it lies, but not the stale copies that it left behind when
# SQLite moved it between pages: about one erased name in 300 survived. Emptying the table wipes
# all its pages. VACUUM would too, but it rewrites the log and the templates as well.
_REWRITE_PEOPLE = """
    PRAGMA foreign_keys=OFF;
    PRAGMA temp_store=MEMORY;
    BEGIN IMMEDIATE;
    CREATE TEMP TABLE kept AS SELECT * FROM people;
    DELETE FROM people;
    INSERT INTO people SELECT * FROM kept;
    COMMIT;
"""

logger = logging.getLogger(__name__)


class _Open(threading.local):
    sole_writer = False
    only_revoking = False
    connection: Connection | None = None
    after_commit: list[Callable[[], None]] | None = None


class Database:
    """Transactions nest within a thread: the inner ones join the outermost."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.damage: str | None = None
        """Once set, every use is refused."""
        self.write_fault: str | None = None
        """Why the last write failed, until one succeeds."""
        self.scrub_due = self._rewrite_due = False
        self._write_lock = threading.Lock()
        self._next_turn = threading.Lock()
        self._open = _Open()
        self._first_steps: list[Callable[[Connection], None]] = []

    @property
    def is_sqlite(self) -> bool:
        return self.engine.dialect.name == "sqlite"

    @property
    def in_write(self) -> bool:
        return self._open.after_commit is not None

    @property
    def only_revoking(self) -> bool:
        return self._open.only_revoking

    def begin_each_write_with(self, step: Callable[[Connection], None]) -> None:
        self._first_steps.append(step)

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A transaction that nothing joins, so that a generator may hold it."""
        with self._explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if self._open.connection is not None:
            yield self._open.connection
            return
        with self.snapshot() as connection:
            self._open.connection = connection
            try:
                yield connection
            finally:
                self._open.connection = None

    @contextmanager
    def writing(self, wait_s: float = WRITE_WAIT_S) -> Iterator[Connection]:
        """All or nothing, and on the disk when it ends."""
        if self.in_write and self._open.connection is not None:
            yield self._open.connection
            return
        outer = self._open.connection
        callbacks: list[Callable[[], None]] = []
        with self.sole_writer(wait_s):
            try:
                with self.snapshot() as connection:
                    connection.execution_options(writing=True)
                    self._open.connection, self._open.after_commit = connection, callbacks
                    with connection.begin():
                        for step in self._first_steps:
                            step(connection)
                        yield connection
            finally:
                self._open.connection, self._open.after_commit = outer, None
        for callback in callbacks:
            callback()

    @contextmanager
    def revoking_only(self, obstacle: Exception) -> Iterator[None]:
        """Stand in for a write that cannot be made.

        Revocations and events need no database, so they take effect when this ends. Any other
        change raises `obstacle`, and then none does.
        """

        def refuse_changes(_: object, __: object, statement: str, *___: object) -> None:
            if not statement.startswith(("SELECT", "BEGIN")):
                raise obstacle

        callbacks: list[Callable[[], None]] = []
        with self.reading() as connection:
            event.listen(connection, "before_cursor_execute", refuse_changes)
            self._open.after_commit, self._open.only_revoking = callbacks, True
            try:
                yield
            finally:
                self._open.after_commit, self._open.only_revoking = None, False
        for callback in callbacks:
            callback()

    @contextmanager
    def sole_writer(self, wait_s: float = WRITE_WAIT_S) -> Iterator[None]:
        """Keep other threads from writing, across several transactions."""
        if self._open.sole_writer:
            yield
            return
        # Queueing for the turn keeps a job of many small writes from starving the door's.
        deadline_s = time.monotonic() + wait_s
        if got := self._next_turn.acquire(timeout=wait_s):
            got = self._write_lock.acquire(timeout=max(0, deadline_s - time.monotonic()))
            self._next_turn.release()
        if not got:
            raise BusyError("the database is busy with a long change; try again")
        self._open.sole_writer = True
        try:
            yield
        finally:
            self._open.sole_writer = False
            self._write_lock.release()

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Call it once, when the open write has been committed; at once if there is none."""
        if self._open.after_commit is None:
            callback()
        elif callback not in self._open.after_commit:
            self._open.after_commit.append(callback)

    def scrub(self) -> None:
        """Wipe what deleted rows have left in the files."""
        if self.is_sqlite:
            self._rewrite_due = self.scrub_due = True
            self.finish_scrub()

    def finish_scrub(self) -> None:
        """`scrub_due` stays set while a reader holds the write-ahead log, or the disk fails."""
        try:
            with self.sole_writer(), closing(self.engine.raw_connection()) as connection:
                # This connection's settings are changed, so it must not go back to the pool.
                connection.detach()
                cursor = connection.cursor()
                if self._rewrite_due:
                    cursor.executescript(_REWRITE_PEOPLE)
                    self._rewrite_due = False
                cursor.execute(f"PRAGMA busy_timeout={_SCRUB_WAIT_MS}")
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                self.scrub_due = any(busy for busy, *_ in cursor.fetchall())
        except (sqlite3.Error, DBAPIError, BusyError) as error:
            logger.debug("deleted rows are not wiped yet: %s", error)

    def check(self) -> None:
        self.check_decision_tables()
        self._expect_ok("quick_check(1)")

    def check_decision_tables(self) -> None:
        """Unlike `quick_check`, this compares each index with its table; the log is too large."""
        for table in _DECISION_TABLES:
            self._expect_ok(f"integrity_check({table})")

    def _expect_ok(self, pragma: str) -> None:
        with self.snapshot() as connection:
            if connection.exec_driver_sql(f"PRAGMA {pragma}").scalar() != "ok":
                self.mark_damaged("the database is damaged")
                raise DamagedError(self.damage)

    def mark_damaged(self, cause: str) -> None:
        self.refuse(f"{cause}; {REMEDY}")

    def refuse(self, reason: str) -> None:
        if reason != self.damage:
            logger.error(reason)
        self.damage = reason

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self.damage:
            raise DamagedError(self.damage)
        try:
            yield
        except DBAPIError as error:
            raise self._explain(error) from None

    def _explain(self, error: DBAPIError) -> StoreError:
        # PostgreSQL's further lines repeat the row's values.
        cause = str(error.orig).partition("\n")[0]
        if isinstance(error, IntegrityError):
            return RefusedError(f"that clashes with what is stored ({cause})")
        if error_code(error.orig) in DAMAGE:
            self.mark_damaged(f"the database is damaged ({cause})")
            return DamagedError(self.damage)
        if error_code(error.orig) in DISK_TROUBLE:
            if self.write_fault is None:
                logger.error("the disk is full or read-only (%s)", cause)
            self.write_fault = f"the disk is full or read-only ({cause})"
            if error_code(error.orig) == sqlite3.SQLITE_READONLY:
                # A connection that was opened read-only stays so after the disk has recovered.
                self.engine.dispose()
            return UnwritableError(f"nothing was saved: {self.write_fault}")
        return UnwritableError(f"the database refused: {cause}")
