"""What a device knows that a backup may not, and that a restore must never undo."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Select, Table, bindparam, select

from appliance.store.batches import batches, execute_each
from appliance.store.database import Database
from appliance.store.enrolment import Consent
from appliance.store.errors import StoreError
from appliance.store.models import (
    consents,
    device,
    erasures,
    hands,
    local_suspensions,
    memberships,
    people,
    rules,
)
from appliance.store.people import by_person
from appliance.store.sqlite import sqlite_engine

Rows = list[dict[str, Any]]

_STANDING = ("suspended", "valid_from", "valid_until", "uses_left", "pin_hash")


def _rows(query: Select[Any]) -> Callable[[Connection], Rows]:
    return lambda db: [dict(row) for row in db.execute(query).mappings()]


def _standings(db: Connection) -> dict[str, tuple[Any, ...]]:
    query = select(people.c.key, *(people.c[name] for name in _STANDING))
    return {row.key: row[1:] for row in db.execute(query)}


_QUESTIONS: dict[str, Callable[[Connection], Any]] = {
    "erased": _rows(select(erasures)),
    "standings": _standings,
    "groups": lambda db: by_person(db, memberships.c.group_name),
    "suspended_here": _rows(select(local_suspensions)),
    "refusals": _rows(select(consents).where(consents.c.answer != str(Consent.ACCEPTED))),
    "rules": lambda db: set(db.scalars(select(rules.c.key))),
    "origin": lambda db: db.scalar(select(device.c.value).where(device.c.name == "origin")),
}


@dataclass
class Knowledge:
    answers: dict[str, Any] = field(default_factory=dict)
    kept: Counter[str] = field(default_factory=Counter)
    """How often each kind of later change has been held against the backup."""
    gives_back_groups_and_pins: bool = False

    @classmethod
    def of(cls, db: Connection) -> "Knowledge":
        # The tombstones may be many, and a database that is restored in place keeps its own.
        return cls({name: [] if name == "erased" else ask(db) for name, ask in _QUESTIONS.items()})

    @classmethod
    def salvaged(cls, path: Path) -> "Knowledge":
        """Whatever can still be read of a database that is damaged or has lost its key."""
        knowledge, engine = cls(), sqlite_engine(path)
        for name, ask in _QUESTIONS.items():
            with suppress(StoreError, ValueError), Database(engine).reading() as db:
                knowledge.answers[name] = ask(db)
        engine.dispose()
        return knowledge

    def reaches_back_to(self, origin: str) -> bool:
        """Whether it is complete, and from the very database that made the backup."""
        return self.answers.keys() == _QUESTIONS.keys() and self.answers["origin"] == origin

    def narrowed(self, saved: dict[str, Any]) -> dict[str, Any]:
        """A person's row from the backup, with no right that this device denies them."""
        if (standing := self.answers.get("standings", {}).get(saved["key"])) is None:
            return saved
        suspended, first_day, last_day, uses_left, pin_hash = standing
        row = dict(saved)
        if suspended and not saved["suspended"]:
            row["suspended"] = True
            self.kept["suspended"] += 1
        starts_later = (first_day or date.min) > (saved["valid_from"] or date.min)
        if starts_later or (last_day or date.max) < (saved["valid_until"] or date.max):
            row |= {"valid_from": first_day, "valid_until": last_day}
            self.kept["dates"] += 1
        if None not in (uses_left, saved["uses_left"]):
            row["uses_left"] = min(uses_left, saved["uses_left"])
        # Of two PINs, the one that was given up may be either: a backup can be the newer.
        if saved["pin_hash"] not in (None, pin_hash) and not self.gives_back_groups_and_pins:
            row["pin_hash"] = None
            self.kept["pins"] += 1
        return row

    def not_left(self, saved: Rows) -> Rows:
        """The backup's memberships, but for those that this device knows to have ended."""
        if "groups" not in self.answers or self.gives_back_groups_and_pins:
            return saved
        known, groups = self.answers.get("standings", {}), self.answers["groups"]
        lasting = [
            row
            for row in saved
            if row["person_key"] not in known
            or row["group_name"] in groups.get(row["person_key"], ())
        ]
        self.kept["groups"] += len(saved) - len(lasting)
        return lasting

    def lacked_rules(self, db: Connection) -> tuple[str, ...]:
        present = set(db.scalars(select(rules.c.key)))
        return tuple(sorted(present - self.answers.get("rules", present)))

    def apply_again(self, db: Connection) -> None:
        """Repeat the erasures, this door's own suspensions and the withdrawals."""
        insert_absent(db, erasures, self.answers.get("erased", []))
        gone = people.c.key.in_(select(erasures.c.person_key))
        self.kept["erased"] = db.execute(people.delete().where(gone)).rowcount
        insert_absent(db, local_suspensions, self.answers.get("suspended_here", []))
        present = set(db.scalars(select(people.c.key)))
        refusals = [r for r in self.answers.get("refusals", []) if r["person_key"] in present]
        theirs = hands.delete().where(hands.c.person_key == bindparam("whose"))
        for key in {row["person_key"] for row in insert_absent(db, consents, refusals)}:
            self.kept["withdrawn"] += db.execute(theirs, {"whose": key}).rowcount > 0


def insert_absent(db: Connection, table: Table, rows: Rows) -> Rows:
    """Insert, and return, the rows whose key the table lacks."""
    (key,) = table.primary_key
    absent: Rows = []
    for batch in batches(rows):
        present = set(db.scalars(select(key).where(key.in_([row[key.name] for row in batch]))))
        absent += (row for row in batch if row[key.name] not in present)
    execute_each(db, table.insert(), absent)
    return absent
