"""Enrolment codes, consent and withdrawal."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, select

from appliance.access.person import Person
from appliance.access.revocation import Loss, Revocation
from appliance.store import models
from appliance.store.batches import batches, execute_each
from appliance.store.clock import Clock
from appliance.store.database import Database
from appliance.store.errors import RefusedError
from appliance.store.hands import Hands
from appliance.store.hashing import random_digits
from appliance.store.models import consents
from appliance.store.models import enrolment_codes as codes
from appliance.store.people import People
from appliance.store.pins import Pins, hash_pin
from appliance.store.progress import Progress, unwatched
from appliance.store.revocations.record import Revocations
from appliance.store.secrets import SITE, Secrets

# With 10,000 codes out, one guess in a million is right.
CODE_DIGITS = 10
# How long the enrolment that used a code may go on, to add the other hand or a PIN.
SITTING_S = 15 * 60


class Consent(StrEnum):
    ACCEPTED = "accepted"
    DECLINED = "declined"
    WITHDRAWN = "withdrawn"


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


class Enrolment:
    def __init__(
        self,
        database: Database,
        clock: Clock,
        people: People,
        hands: Hands,
        pins: Pins,
        secrets: Secrets,
        record: Revocations,
    ) -> None:
        self._database = database
        self._clock = clock
        self._people = people
        self._hands = hands
        self._pins = pins
        self._secrets = secrets
        self._revocations = record

    def issue_codes(
        self, invited: Sequence[Person], valid_s: float, progress: Progress = unwatched
    ) -> tuple[list[str], int]:
        """Give each person a code in place of any earlier one; also return when they expire."""
        expires_at = int(self._clock.now_s() + valid_s)
        issued: list[str] = []

        def new_row(person: Person) -> dict[str, str]:
            # A spreadsheet would drop a leading zero on the way to a mail merge.
            while (code := random_digits(CODE_DIGITS))[0] == "0" or _digest(code) in taken:
                pass
            taken.add(digest := _digest(code))
            issued.append(code)
            return {"key": models.new_key(), "person_key": person.key, "digest": digest}

        with self._database.writing() as db:
            self.revoke_codes(invited, codes.c.used_at.is_(None))
            spent = codes.delete().where(codes.c.person_key == bindparam("whose"))
            execute_each(db, spent, ({"whose": person.key} for person in invited))
            taken = set(db.scalars(select(codes.c.digest)))
            insert = codes.insert().values(expires_at=expires_at)
            execute_each(db, insert, map(new_row, invited), progress)
        return issued, expires_at

    def revoke_codes(self, invited: Sequence[Person], *only: ColumnElement[bool]) -> None:
        with self._database.writing() as db:
            for batch in batches(invited):
                theirs = codes.c.person_key.in_([person.key for person in batch])
                found = db.execute(select(codes.c.person_key, codes.c.key).where(theirs, *only))
                self._revocations.take(Revocation(Loss.CODE, *code) for code in found.all())

    def holds_code(self) -> ColumnElement[bool]:
        """A condition for `People.where`."""
        return models.people.c.key.in_(self._code_holders())

    def person_for(self, code: str) -> Person | None:
        """Whose unused, unexpired code this is. Looking does not use it up."""
        query = self._code_holders().where(codes.c.digest == _digest(code))
        with self._database.reading() as db:
            key = db.scalar(query)
            person = self._people.by_key(key) if key else None
        revoked = key in self._revocations.waiting_subjects(Loss.CODE)
        return None if person is None or person.suspended or revoked else person

    def save(
        self,
        person: Person,
        consent: Consent,
        notice_version: str,
        hands: Mapping[str, bytes] | None = None,
        pin: str | None = None,
    ) -> None:
        """Use up the person's code and store consent, hands (by side) and PIN, all or nothing.

        Declining removes any hands enrolled earlier. One sitting may save several times.
        """
        if hands and consent is not Consent.ACCEPTED:
            raise RefusedError("a hand is stored only with consent")
        pin_hash = None if pin is None else hash_pin(pin)
        now = int(self._clock.now_s())
        with self._database.writing() as db:
            theirs = codes.c.person_key == person.key
            code = db.execute(select(codes).where(theirs)).first()
            if code is None or now > (code.used_at or code.expires_at) + SITTING_S:
                raise RefusedError("the enrolment code has expired or was withdrawn")
            if code.used_at is None:
                db.execute(codes.update().where(theirs).values(used_at=now))
            last = self.consents(person)[-1:]
            if [(c["answer"], c["notice_version"]) for c in last] != [(consent, notice_version)]:
                self._record(person, consent, notice_version)
            if consent is not Consent.ACCEPTED:
                self._revocations.take([Revocation(Loss.WITHDRAWAL, person.key, str(consent))])
            if self._secrets.has(SITE):
                # The server records what this replaces, if it accepts it.
                note = {"kind": "enrolled", "person_key": person.key, "ref": code.key}
                db.execute(models.site_outbox.insert(), note)
            else:
                self._revoke_replaced(person.key, hands or {}, bool(pin_hash))
            for side, template in (hands or {}).items():
                self._hands.put(person.key, side, template)
            if pin_hash:
                self._pins.store_hash(person, pin_hash)

    def withdraw(self, person: Person) -> int:
        """Erase the person's hands and record that; return how many there were."""
        with self._database.writing():
            held = self._people.by_key(person.key)
            self._revocations.take(
                [Revocation(Loss.WITHDRAWAL, person.key, str(Consent.WITHDRAWN))]
            )
        return len(held.sides) if held else 0

    def consents(self, person: Person) -> list[dict[str, Any]]:
        """`at`, `answer` and `notice_version` of each record, oldest first."""
        query = select(consents.c.at, consents.c.answer, consents.c.notice_version)
        query = query.where(consents.c.person_key == person.key).order_by(consents.c.at)
        with self._database.reading() as db:
            return [dict(row) for row in db.execute(query).mappings()]

    def forget_old_codes(self, before_s: float) -> None:
        with self._database.writing() as db:
            db.execute(codes.delete().where(codes.c.expires_at < int(before_s) - 2 * SITTING_S))

    def _revoke_replaced(self, key: str, sides: Iterable[str], new_pin: bool) -> None:
        if held := self._people.by_key(key):
            replaced = [Revocation(Loss.HAND, key, side) for side in sides if side in held.sides]
            self._revocations.take(
                replaced + [Revocation(Loss.PIN, key)] * (new_pin & held.has_pin)
            )

    def _code_holders(self) -> Select[Any]:
        unexpired = codes.c.expires_at > int(self._clock.now_s())
        return select(codes.c.person_key).where(codes.c.used_at.is_(None), unexpired)

    def _record(self, person: Person, answer: Consent, notice_version: str | None) -> None:
        # A person's records are ordered by time alone, so no two may share a second.
        at = max([int(self._clock.now_s()), *(c["at"] + 1 for c in self.consents(person))])
        row = {"key": models.new_key(), "person_key": person.key, "at": at}
        with self._database.writing() as db:
            db.execute(
                consents.insert(), row | {"answer": answer, "notice_version": notice_version}
            )
