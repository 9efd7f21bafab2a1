"""Writing the audit log, even when the disk will not have it."""

import heapq
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from appliance.access.person import Person
from appliance.store import chain
from appliance.store.clock import Clock
from appliance.store.database import Database
from appliance.store.drift import note_score
from appliance.store.errors import BusyError, StoreError
from appliance.store.models import events
from appliance.store.spool import Spool

MAX_BUFFERED = 10_000
MAX_DETAIL_CHARS = 600
CLOCK_FLAG = "clock-untrusted"
BUFFERED_FLAG = "buffered"


class Kind(StrEnum):
    GRANTED = "granted"
    DENIED = "denied"
    """Someone who was recognised, and whom the rules refused."""
    FAILED = "failed"
    """An unknown hand, or a wrong PIN, code or password: what any passer-by can cause."""
    ENROLMENT = "enrolment"
    DOOR = "door"
    ALARM = "alarm"
    FAULT = "fault"
    ADMIN = "admin"
    SYSTEM = "system"


# What can be repeated at will without being let in.
_FLOODABLE = (Kind.FAILED, Kind.DENIED)


@dataclass(frozen=True)
class Entry:
    kind: Kind
    detail: str = ""
    """Never a name, an ID or anything typed at the kiosk: events outlive erasure."""
    person: Person | None = None
    actor: str | None = None
    """The admin's account."""
    score: float | None = None
    hand_id: str | None = None
    """The hand that matched; with `score`, it feeds the report on drift."""
    age_s: float = 0.0
    """How long ago it happened, if it is reported late."""


@dataclass
class _Pending:
    row: dict[str, Any]
    hand_id: str | None
    from_last_run: bool = False


class Audit:
    def __init__(
        self, database: Database, clock: Clock, origin: Callable[[], str], door: Callable[[], str]
    ) -> None:
        self._database = database
        self._clock = clock
        self._origin = origin
        self._door = door
        self._lock = threading.Lock()
        self._buffers: dict[str, deque[_Pending]] = {
            suffix: deque(maxlen=MAX_BUFFERED) for suffix in ("", chain.FAILED_SUFFIX)
        }
        self._spools: dict[str, Spool] = {}
        self._lost = 0
        self._last_us = 0
        self._watchers: list[Callable[[Entry], None]] = []

    @property
    def buffered(self) -> int:
        return sum(map(len, self._buffers.values()))

    def spool_to(self, folder: Path) -> None:
        """Keep buffered events on the disk as well, and take up those that the last run left."""
        for suffix, buffer in self._buffers.items():
            spool = self._spools[suffix] = Spool(folder / f"waiting-events{suffix}")
            rows = spool.read()
            self._lost += max(0, len(rows) - MAX_BUFFERED)
            buffer.extend(_Pending(row, None, from_last_run=True) for row in rows)

    def reserve_room(self) -> None:
        for spool in self._spools.values():
            spool.reserve()

    def waiting(self) -> list[dict[str, Any]]:
        """The buffered events, as rows that have no place in a chain yet."""
        with self._lock:
            return [dict(pending.row) for buffer in self._buffers.values() for pending in buffer]

    def watch(self, callback: Callable[[Entry], None]) -> None:
        """Call back with each entry, in its writer's thread."""
        self._watchers.append(callback)

    def record(self, entry: Entry) -> None:
        """Inside a write, the entry is part of it.

        Otherwise this never raises and never waits for another writer: what cannot be stored
        now is buffered until `flush` succeeds.
        """
        if self._database.only_revoking:
            self._database.after_commit(lambda: self.record(entry))
            return
        suffix = chain.FAILED_SUFFIX if entry.kind in _FLOODABLE else ""
        pending = self._stamp(entry)
        if self._database.in_write:
            self._write(suffix, [pending])
        else:
            with self._lock:
                self._lost += len(self._buffers[suffix]) == MAX_BUFFERED
                self._buffers[suffix].append(pending)
            self.flush()
        self._database.after_commit(lambda: self._tell_watchers(entry))

    def append(self, entries: Sequence[Entry]) -> None:
        """Write many admin entries at once, or raise. Watchers are not told."""
        self._write("", [self._stamp(entry) for entry in entries])

    def flush(self, wait_s: float = 0) -> None:
        if not self.buffered or self._database.in_write:
            return
        try:
            with self._database.sole_writer(wait_s):
                self._flush()
        except BusyError:
            pass

    def _flush(self) -> None:
        with self._lock:
            taken = {suffix: list(buffer) for suffix, buffer in self._buffers.items()}
            lost = self._lost
        try:
            with self._database.writing() as db:
                for suffix, run in groupby(_as_they_came(taken), itemgetter(0)):
                    self._write(suffix, [p for _, p in run if not _is_stored(db, p)])
                if lost:
                    self.record(Entry(Kind.FAULT, f"{lost} events did not fit in memory"))
        except StoreError:
            for suffix, batch in taken.items():
                self._set_aside(suffix, [pending.row for pending in batch])
            return
        self._database.write_fault = None
        for spool in self._spools.values():
            spool.clear()
        with self._lock:
            self._lost -= lost
            for suffix, batch in taken.items():
                written, buffer = set(map(id, batch)), self._buffers[suffix]
                while buffer and id(buffer[0]) in written:
                    buffer.popleft()

    def _set_aside(self, suffix: str, rows: list[dict[str, Any]]) -> None:
        new = [row for row in rows if BUFFERED_FLAG not in (row["flags"] or "")]
        for row in new:
            row["flags"] = f"{row['flags'] or ''} {BUFFERED_FLAG}".strip()
        if spool := self._spools.get(suffix):
            spool.add(new)

    def _write(self, suffix: str, batch: list[_Pending]) -> None:
        if not batch:
            return
        with self._database.writing() as db:
            door = {"door": self._door()}
            chain.append(db, self._origin() + suffix, [pending.row | door for pending in batch])
            for pending in batch:
                if pending.hand_id and pending.row["score"] is not None:
                    note_score(db, pending.hand_id, pending.row["score"])

    def _stamp(self, entry: Entry) -> _Pending:
        at_us = int((self._clock.now_s() - entry.age_s) * 1e6)
        with self._lock:
            # A site orders its log by time, so events of one instant are set a microsecond apart.
            if 0 <= self._last_us - at_us < 1_000_000:
                at_us = self._last_us + 1
            self._last_us = at_us
        scored = entry.score is not None and abs(entry.score) < float("inf")
        row = {
            "at_us": at_us,
            "kind": str(entry.kind),
            "person_key": entry.person and entry.person.key,
            "actor": entry.actor,
            "detail": entry.detail[:MAX_DETAIL_CHARS].encode(errors="replace").decode(),
            # Adding zero turns -0.0, which SQLite does not keep, into 0.0.
            "score": round(float(entry.score or 0), 2) + 0.0 if scored else None,
            "flags": CLOCK_FLAG if self._clock.doubt() else None,
        }
        return _Pending(row, entry.hand_id)

    def _tell_watchers(self, entry: Entry) -> None:
        for watcher in self._watchers:
            watcher(entry)


def _as_they_came(buffers: dict[str, list[_Pending]]) -> Iterator[tuple[str, _Pending]]:
    marked = ([(suffix, pending) for pending in batch] for suffix, batch in buffers.items())
    return heapq.merge(*marked, key=lambda pair: pair[1].row["at_us"])


def _is_stored(db: Connection, pending: _Pending) -> bool:
    """The last run may have ended between storing an event and clearing the spool."""
    if not pending.from_last_run:
        return False
    same = (events.c[name] == pending.row[name] for name in ("at_us", "kind", "detail"))
    return db.scalar(select(events.c.seq).where(*same).limit(1)) is not None
