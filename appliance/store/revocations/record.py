"""Taking access away, and giving it back."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, bindparam, func, null, select

from appliance.access.revocation import Loss, Revocation
from appliance.store import models
from appliance.store.batches import BATCH_ROWS, batches, execute_each
from appliance.store.clock import Clock
from appliance.store.database import Database
from appliance.store.errors import StoreError, UnwritableError
from appliance.store.models import revocations
from appliance.store.revocations.enforcement import enforce

STANDS = ~revocations.c.lifted
TAKES_HANDS = (Loss.ERASURE, Loss.WITHDRAWAL, Loss.HAND)

_Result = TypeVar("_Result")


def read_revocations(db: Connection, *conditions: ColumnElement[bool]) -> Iterator[Revocation]:
    """In the order in which this database learned or lifted them."""
    # No admin of a site may read a proof.
    proof = revocations.c.proof if db.dialect.name == "sqlite" else null()
    columns = [proof if name == "proof" else revocations.c[name] for name in Revocation._fields]
    query = select(*columns).where(*conditions).order_by(revocations.c.revision)
    with db.execute(query) as result:
        for rows in result.partitions(BATCH_ROWS):
            yield from (Revocation(Loss(kind), *rest) for kind, *rest in rows)


def unknown_among(
    db: Connection, offered: Iterable[Revocation], *only: ColumnElement[bool]
) -> Iterator[Revocation]:
    for batch in batches(offered):
        among = revocations.c.key.in_([revocation.key for revocation in batch])
        known = set(db.scalars(select(revocations.c.key).where(among, *only)))
        yield from (revocation for revocation in batch if revocation.key not in known)


class Revocations:
    """The record only grows: a revocation is added once, and lifted at most once.

    What the database cannot take waits in memory, where every decision heeds it, and goes in at
    the start of the next write. `scope` names this door while it is part of a site.
    """

    def __init__(
        self,
        database: Database,
        clock: Clock,
        scope: Callable[[], str | None],
        on_hands_removed: Callable[[], None],
    ) -> None:
        self._database = database
        self._clock = clock
        self._scope = scope
        self._on_hands_removed = on_hands_removed
        self._lock = threading.Lock()
        self._watchers: list[Callable[[], None]] = []
        # Replaced and never changed, so that readers need no lock.
        self.waiting: dict[str, Revocation] = {}
        database.begin_each_write_with(self._store_waiting)

    def watch(self, callback: Callable[[], None]) -> None:
        """Call back after each change to the record, before that change is acknowledged."""
        self._watchers.append(callback)

    def where(self, *conditions: ColumnElement[bool]) -> list[Revocation]:
        with self._database.reading() as db:
            return list(read_revocations(db, *conditions))

    def newest(self, count: int, *conditions: ColumnElement[bool]) -> list[Revocation]:
        keys = select(revocations.c.key).where(*conditions).order_by(revocations.c.revision.desc())
        return self.where(revocations.c.key.in_(keys.limit(count).correlate(None)))

    def waiting_by_subject(self) -> dict[str, list[Revocation]]:
        found: dict[str, list[Revocation]] = {}
        for revocation in self.waiting.values():
            if not revocation.lifted:
                found.setdefault(revocation.subject, []).append(revocation)
        return found

    def waiting_subjects(self, kind: Loss) -> set[str]:
        return {r.subject for r in self.waiting.values() if r.kind is kind and not r.lifted}

    def standing(self, kind: Loss, subject: str) -> list[Revocation]:
        waiting = [r for r in self.waiting_by_subject().get(subject, ()) if r.kind is kind]
        return waiting + self.where(
            STANDS, revocations.c.kind == str(kind), revocations.c.subject == subject
        )

    def take(self, taken: Iterable[Revocation]) -> None:
        """Record these and apply them to the rows."""
        now, door = int(self._clock.now_s()), self._scope()
        made = (r._replace(key=models.new_key(), at=r.at or now, door=door) for r in taken)
        if self._database.only_revoking:
            self._database.after_commit(partial(self.hold, list(made)))
            return
        with self._database.writing() as db:
            for batch in batches(made):
                self._insert(db, batch)
                self.enforce(batch)

    def note(self, happened: Iterable[Revocation]) -> None:
        """Record what the rows show already, for this device alone. It needs no database."""
        now = int(self._clock.now_s())
        made = [revocation._replace(key=models.new_key(), at=now) for revocation in happened]
        if self._database.in_write:
            self.learn(made)
        else:
            self.hold(made)
            self.store_waiting()

    def insist(
        self,
        change: Callable[[], _Result],
        wait_s: float,
        despite: type[UnwritableError] = UnwritableError,
    ) -> _Result:
        """Make a change that only takes access away, even if the database is busy or unwritable."""
        try:
            with self._database.writing(wait_s):
                return change()
        except despite as obstacle:
            with self._database.revoking_only(obstacle):
                return change()

    def hold(self, held: Iterable[Revocation]) -> None:
        """Put these in force at once, without the database."""
        with self._lock:
            self.waiting = self.waiting | {revocation.key: revocation for revocation in held}
        self._tell_watchers()

    def store_waiting(self) -> None:
        """Never raises, and never waits for another writer."""
        if self.waiting:
            with suppress(StoreError), self._database.writing(wait_s=0):
                pass

    def lift(self, given: Iterable[Revocation]) -> None:
        """Lift whatever stands with the kind, subject and item of one of these."""
        c = revocations.c
        same = [c.subject == bindparam("s"), c.kind == bindparam("k")]
        same.append(func.coalesce(c.item, "") == bindparam("i"))
        if not self._database.is_sqlite:
            # Nothing typed elsewhere lifts what a door took away on its own.
            same.append(c.door.is_(None))
        rows = ({"s": r.subject, "k": str(r.kind), "i": r.item or ""} for r in given)
        self._lift(same, rows)

    def lift_exactly(self, given: Iterable[Revocation]) -> None:
        self._lift([revocations.c.key == bindparam("k")], ({"k": r.key} for r in given))

    def learn(self, offered: Iterable[Revocation]) -> list[Revocation]:
        """Add, and return, those that the record lacks. The rows are left as they are."""
        with self._database.writing() as db:
            new = list(unknown_among(db, offered))
            self._insert(db, new)
        return new

    def amend(self, changed: Iterable[Revocation]) -> None:
        """Take over another record's word on the scope, state and proof of known revocations."""
        with self._database.writing() as db:
            update = revocations.update().where(revocations.c.key == bindparam("k"))
            for batch in batches(changed):
                rows = [
                    {"k": r.key, "door": r.door, "lifted": r.lifted, "proof": r.proof}
                    for r in batch
                ]
                db.execute(update.values(revision=self._next_revision(db)), rows)

    def enforce(self, standing: Sequence[Revocation]) -> Counter[Loss]:
        """Apply revocations of the record to rows that are older than they are."""
        if not self._database.is_sqlite:
            # The server's trigger has done it, with rights that no admin has.
            return Counter()
        with self._database.writing() as db:
            changed = enforce(db, standing)
            if any(changed[kind] for kind in TAKES_HANDS):
                self._on_hands_removed()
        return changed

    def _lift(self, which: list[ColumnElement[bool]], rows: Iterable[dict[str, Any]]) -> None:
        for batch in batches(rows):
            with self._database.writing() as db:
                change: dict[str, Any] = {"lifted": True}
                if self._database.is_sqlite:
                    change |= {"proof": None, "at_site": False, "revision": self._next_revision(db)}
                db.execute(revocations.update().where(STANDS, *which).values(change), batch)

    def _insert(self, db: Connection, new: Sequence[Revocation]) -> None:
        if new:
            revision = self._next_revision(db)
            rows = (r._asdict() | {"kind": str(r.kind), "revision": revision} for r in new)
            execute_each(db, revocations.insert(), rows)

    def _next_revision(self, db: Connection) -> int:
        self._database.after_commit(self._tell_watchers)
        return (db.scalar(select(func.max(revocations.c.revision))) or 0) + 1

    def _store_waiting(self, db: Connection) -> None:
        if stored := self.waiting:
            self.enforce(self.learn(stored.values()))
            self._database.after_commit(partial(self._forget, stored))

    def _forget(self, stored: dict[str, Revocation]) -> None:
        with self._lock:
            self.waiting = {key: r for key, r in self.waiting.items() if key not in stored}

    def _tell_watchers(self) -> None:
        for watcher in self._watchers:
            watcher()
