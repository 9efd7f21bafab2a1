"""Reading the audit log."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnClause, Connection, Select, func, literal_column, select, tuple_

from appliance.store.database import Database
from appliance.store.errors import StoreError
from appliance.store.models import events, people
from appliance.store.store import Store

PAGE_ROWS = 1000
_MATCHED = ("person_key", "kind", "actor", "door")
_ORDER = (events.c.at_us, events.c.origin, events.c.seq)
_WRITTEN: ColumnClause[int] = literal_column("events.rowid")
_RECENT_ROWS = 2000
_DAY_US = 86_400 * 10**6


class Event(NamedTuple):
    origin: str
    seq: int
    at_us: int
    door: str
    kind: str
    person_key: str | None
    actor: str | None
    detail: str
    score: float | None
    flags: str | None
    hash: bytes
    id: str | None
    """This and `name` are None once the person is erased."""
    name: str | None


@dataclass(frozen=True)
class EventFilter:
    person_key: str | None = None
    kind: str | None = None
    actor: str | None = None
    door: str | None = None
    since_s: float | None = None
    until_s: float | None = None
    flagged: bool = False

    def passes(self, event: Event) -> bool:
        return (
            all(getattr(self, name) in (None, getattr(event, name)) for name in _MATCHED)
            and (self.since_s or 0) <= event.at_us / 1e6 < (self.until_s or float("inf"))
            and (bool(event.flags) or not self.flagged)
        )


def waiting_events(store: Store, wanted: EventFilter) -> list[Event]:
    """Those that the database has not taken yet."""
    if not (rows := store.audit.waiting()):
        return []
    door, known = "", {}
    with suppress(StoreError):
        door = store.door
        keys = {row["person_key"] for row in rows}
        known = {person.key: person for person in store.people.where(people.c.key.in_(keys))}
    waiting = []
    for row in rows:
        person = known.get(row["person_key"])
        names = {"id": person and person.id, "name": person and person.name}
        waiting.append(Event(origin="", seq=0, door=door, hash=b"", **row, **names))  # type: ignore[arg-type]
    return list(filter(wanted.passes, waiting))


def newest_events(store: Store, wanted: EventFilter, count: int) -> list[Event]:
    """The last `count` that pass, oldest first."""
    with store.database.reading() as db:
        if store.database.is_sqlite:
            rows = _last_written(db, wanted, count)
        else:
            rows = _last_stamped(db, wanted, count, int(store.clock.now_s() * 1e6))
    return list(map(Event._make, reversed(rows)))


def _last_written(db: Connection, wanted: EventFilter, count: int) -> list[Any]:
    """A door knows the order of its events, whatever its clock said."""
    newest = db.scalar(select(func.max(_WRITTEN)).select_from(events)) or 0
    # No index has this order. A common kind fills the page from the last few rows, and a rare
    # one has few rows to sort. Adding zero keeps SQLite from choosing the other way.
    recent = _filtered(select(_WRITTEN).select_from(events), wanted, indexed=False)
    recent = recent.where(newest - _RECENT_ROWS - count < _WRITTEN).order_by(_WRITTEN.desc())
    places = db.scalars(recent.limit(count)).all()
    if len(places) < count:
        anywhere = _filtered(select(_WRITTEN).select_from(events), wanted)
        places = db.scalars(anywhere.order_by((_WRITTEN + 0).desc()).limit(count)).all()
    query = _query(EventFilter()).where(_WRITTEN.in_(places)).order_by(_WRITTEN.desc())
    return list(db.execute(query))


def _last_stamped(db: Connection, wanted: EventFilter, count: int, now_us: int) -> list[Any]:
    """A site orders its doors' events by time. Those from a clock far ahead hide no others."""
    query = _query(wanted).order_by(*(column.desc() for column in _ORDER))
    ahead = events.c.at_us > now_us + _DAY_US
    rows = list(db.execute(query.where(~ahead).limit(count)))
    return rows + list(db.execute(query.where(ahead).limit(count - len(rows))))


def all_events(database: Database, wanted: EventFilter) -> Iterator[Event]:
    """Oldest first, a page at a time, so that no transaction waits on a slow reader."""
    query = page = _query(wanted).order_by(*_ORDER).limit(PAGE_ROWS)
    while True:
        with database.reading() as db:
            rows = list(map(Event._make, db.execute(page).all()))
        yield from rows
        if len(rows) < PAGE_ROWS:
            return
        last = rows[-1]
        later = tuple_(*_ORDER) > (last.at_us, last.origin, last.seq)
        page = query.where(later, events.c.at_us >= last.at_us)


def _query(wanted: EventFilter) -> Select[Any]:
    owner = events.outerjoin(people, people.c.key == events.c.person_key)
    return _filtered(select(events, people.c.id, people.c.name).select_from(owner), wanted)


def _filtered(query: Select[Any], wanted: EventFilter, indexed: bool = True) -> Select[Any]:
    c = events.c
    for name in _MATCHED:
        if (value := getattr(wanted, name)) is not None:
            # Given the choice, SQLite takes the index on kind, which narrows the least.
            poor = name == "kind" and (wanted.person_key or wanted.actor or wanted.flagged)
            query = query.where((c[name] if indexed and not poor else c[name] + "") == value)
    at_us = c.at_us if indexed else c.at_us + 0
    if wanted.since_s is not None:
        query = query.where(at_us >= int(wanted.since_s * 1e6))
    if wanted.until_s is not None:
        query = query.where(at_us < int(wanted.until_s * 1e6))
    return query.where(c.flags.is_not(None)) if wanted.flagged else query
