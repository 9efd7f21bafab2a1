"""People and their groups."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, bindparam, func, select, true

from appliance.access.person import Person
from appliance.access.revocation import Loss, Revocation, gains, losses, narrowed
from appliance.store import models
from appliance.store.batches import BATCH_ROWS, batches, execute_each
from appliance.store.clock import Clock
from appliance.store.database import Database
from appliance.store.errors import RefusedError
from appliance.store.fields import checked_id, checked_name
from appliance.store.models import device, groups, hands, memberships, people, revocations
from appliance.store.progress import Progress, unwatched
from appliance.store.revocations.record import STANDS, Revocations

MAX_NUMBER_DIGITS = 12
MAX_PEOPLE = 120_000
MAX_GROUPS_EACH = 50
_EDITABLE = ("name", "card", "suspended", "valid_from", "valid_until")
_VISIT = ("visit_starts_at", "visit_ends_at", "uses_left")
_FOLDED_ID = func.lower(people.c.id)
# A site's server has no name of its own, so no door's own suspensions count there.
_THIS_DOOR = select(device.c.value).where(device.c.name == "door").scalar_subquery()
SUSPENDED_HERE = people.c.key.in_(
    select(revocations.c.subject).where(
        revocations.c.door == _THIS_DOOR, revocations.c.kind == str(Loss.SUSPENSION), STANDS
    )
)
SUSPENDED = people.c.suspended | SUSPENDED_HERE
NOT_ENROLLED = people.c.pin_hash.is_(None) & people.c.key.not_in(
    select(hands.c.person_key).correlate(None)
)


def in_group(name: str) -> ColumnElement[bool]:
    members = select(memberships.c.person_key).where(memberships.c.group_name == name)
    return people.c.key.in_(members.correlate(None))


def new_person(person_id: str, name: str, **details: Any) -> Person:
    """A person who is not stored yet; adding them gives them their number."""
    details.setdefault("groups", (models.DEFAULT_GROUP,))
    return Person(models.new_key(), checked_id(person_id), checked_name(name), "", **details)


def check_room(total: int) -> None:
    if total > MAX_PEOPLE:
        raise RefusedError(f"a door holds at most {MAX_PEOPLE:,} people")


def check_person(person: Person) -> None:
    if len(person.groups) > MAX_GROUPS_EACH:
        raise RefusedError(f"a person is in at most {MAX_GROUPS_EACH} groups")
    if person.valid_from and person.valid_until and person.valid_until < person.valid_from:
        raise RefusedError(
            f"the last day, {person.valid_until}, is before the first, {person.valid_from}"
        )


class People:
    """IDs are found whatever their case."""

    def __init__(self, database: Database, clock: Clock, record: Revocations) -> None:
        self._database = database
        self._clock = clock
        self._record = record

    def find(self, person_id: str) -> Person | None:
        return self._one(func.lower(people.c.id) == person_id.lower())

    def get(self, person_id: str) -> Person:
        if person := self.find(person_id):
            return person
        raise RefusedError(f"nobody has the ID {person_id!r}; try 'person search'")

    def by_number(self, number: str) -> Person | None:
        return self._one(people.c.number == number)

    def by_key(self, key: str) -> Person | None:
        return self._one(people.c.key == key)

    def count(self) -> int:
        with self._database.reading() as db:
            return db.execute(select(func.count()).select_from(people)).scalar_one()

    def where(self, *conditions: ColumnElement[bool]) -> list[Person]:
        """Everyone who meets the conditions on `people`, in the order of their IDs."""
        # Read first: once they are stored, they no longer wait.
        waiting = self._record.waiting_by_subject()
        with self._database.reading() as db:
            found = _load(db, conditions)
        if not waiting:
            return found
        return list(filter(None, (narrowed(p, waiting.get(p.key, ())) for p in found)))

    def stream(self) -> Iterator[Person]:
        """Everyone, a page at a time, so that no transaction waits on a slow reader."""
        after: ColumnElement[bool] = true()
        while True:
            page = select(people.c.key).where(after).order_by(_FOLDED_ID).limit(BATCH_ROWS)
            found = self.where(people.c.key.in_(page.correlate(None)))
            if not found:
                return
            yield from found
            after = func.lower(people.c.id) > found[-1].id.lower()

    def add(self, person: Person) -> Person:
        with self._database.writing():
            if other := self.find(person.id):
                raise RefusedError(f"{other.id} exists already; use 'person edit'")
            self._check_card(person)
            return self.add_all([person])[0]

    def add_all(self, newcomers: Sequence[Person], progress: Progress = unwatched) -> list[Person]:
        if not newcomers:
            return []
        with self._database.writing() as db:
            check_room(self.count() + len(newcomers))
            added = _numbered(db, newcomers)
            now = int(self._clock.now_s())
            rows = (_row(p, "key", "id", "number", *_VISIT) | {"added_at": now} for p in added)
            execute_each(db, people.insert(), rows, progress)
            _join_groups(db, added)
        return added

    def update(self, person: Person) -> None:
        with self._database.writing():
            self._check_card(person)
            self.update_all([person])

    def update_all(self, changed: Sequence[Person], progress: Progress = unwatched) -> None:
        """Save name, card, suspension, dates and groups."""
        with self._database.writing() as db:
            # All cards are taken before any is given, since two people may be swapping theirs.
            rest = [person for batch in batches(changed) for person in self._revoke(batch)]
            edit = people.update().where(people.c.key == bindparam("whose"))
            execute_each(db, edit, (_row(p) | {"whose": p.key} for p in rest), progress)
            leave = memberships.delete().where(memberships.c.person_key == bindparam("whose"))
            execute_each(db, leave, ({"whose": person.key} for person in rest))
            _join_groups(db, rest)

    def erase(self, keys: Collection[str], progress: Progress = unwatched) -> None:
        """Leave nothing but revocations, which name each person by their random key."""
        with self._database.writing():
            for batch in batches(keys):
                self._record.take(Revocation(Loss.ERASURE, key) for key in batch)
                progress(len(batch))

    def _revoke(self, changed: list[Person]) -> list[Person]:
        """Bring the record in line with the changes, and return those that go beyond it."""
        stored = {p.key: p for p in self.where(people.c.key.in_([p.key for p in changed]))}
        taken, given, rest = list[Revocation](), list[Revocation](), []
        for new in changed:
            if (old := stored.get(new.key)) is None:
                raise RefusedError(f"{new.id} has just been erased")
            if (old.valid_from, old.valid_until) != (new.valid_from, new.valid_until):
                check_person(new)
            lost = list(losses(old, new))
            taken += lost
            given += gains(old, new)
            if narrowed(old, lost) != replace(new, groups=tuple(sorted(new.groups))):
                rest.append(new)
        self._record.lift(given)
        self._record.take(taken)
        return rest

    def _one(self, condition: ColumnElement[bool]) -> Person | None:
        return next(iter(self.where(condition)), None)

    def _check_card(self, person: Person) -> None:
        holder = self._one(people.c.card == person.card) if person.card else None
        if holder and holder.key != person.key:
            raise RefusedError(f"the card {person.card} belongs to {holder.id}")


class _Shared(dict[Any, Any]):
    """Gives one object for all equal values, to save memory in a long list."""

    def __missing__(self, value: Any) -> Any:
        return self.setdefault(value, value)


def by_person(
    db: Connection, column: Any, conditions: Sequence[ColumnElement[bool]] = ()
) -> dict[str, tuple[str, ...]]:
    """Each person's values in a column of another table."""
    owner = column.table.c.person_key
    query = select(owner, column).order_by(owner, column)
    if conditions:
        query = query.join(people).where(*conditions)
    shared = _Shared()
    return {
        key: shared[tuple([shared[value] for _, value in rows])]
        for key, rows in groupby(_rows(db, query), itemgetter(0))
    }


def _rows(db: Connection, query: Executable) -> Iterator[Any]:
    # A statement left open would pin the pooled connection to an old state of the database.
    with db.execute(query) as result:
        for rows in result.partitions(BATCH_ROWS):
            yield from rows


def _load(db: Connection, conditions: Sequence[ColumnElement[bool]]) -> list[Person]:
    c = people.c
    query = select(
        *(c.key, c.id, c.name, c.number, c.card, SUSPENDED, c.valid_from, c.valid_until),
        *(c.visit_starts_at, c.visit_ends_at, c.uses_left, c.pin_hash.is_not(None)),
    )
    query = query.where(*conditions).order_by(_FOLDED_ID)
    names, sides = (
        by_person(db, of, conditions) for of in (memberships.c.group_name, hands.c.side)
    )
    found, days = [], _Shared()
    for key, person_id, name, number, card, suspended, start, end, *rest in _rows(db, query):
        known_as = (person_id, name, person_id if number == person_id else number, card)
        rights = (names.pop(key, ()), suspended, days[start], days[end])
        found.append(Person(key, *known_as, *rights, *rest, sides.pop(key, ())))  # type: ignore[call-arg, arg-type]
    return found


def _row(person: Person, *more: str) -> dict[str, Any]:
    check_person(person)
    return {name: getattr(person, name) for name in (*_EDITABLE, *more)}


def _join_groups(db: Connection, members: Sequence[Person]) -> None:
    named = {name for person in members for name in person.groups}
    if unknown := named - set(db.scalars(select(groups.c.name))):
        raise RefusedError(f"there is no group {min(unknown)!r}; make it with 'group add'")
    rows = ({"person_key": p.key, "group_name": name} for p in members for name in p.groups)
    execute_each(db, memberships.insert(), rows)


def _numbered(db: Connection, newcomers: Sequence[Person]) -> list[Person]:
    """An ID of digits is its own keypad number; anyone else gets six free digits."""
    taken = {number for (number,) in _rows(db, select(people.c.number))}
    own = {p.id for p in newcomers if p.id.isdigit() and len(p.id) <= MAX_NUMBER_DIGITS} - taken
    taken |= own

    def free_number() -> str:
        while (number := str(100_000 + secrets.randbelow(900_000))) in taken:
            pass
        taken.add(number)
        return number

    return [replace(p, number=p.id if p.id in own else free_number()) for p in newcomers]
