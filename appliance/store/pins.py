"""PINs, kept as argon2 hashes."""

import re

from sqlalchemy import select

from appliance.access.person import Person
from appliance.access.revocation import Loss, Revocation
from appliance.store.database import Database
from appliance.store.errors import RefusedError
from appliance.store.hashing import hash_secret, secret_matches
from appliance.store.models import people
from appliance.store.revocations.record import Revocations

MIN_PIN_DIGITS = 6
MAX_PIN_DIGITS = 12


def hash_pin(pin: str) -> str:
    if not re.fullmatch(f"[0-9]{{{MIN_PIN_DIGITS},{MAX_PIN_DIGITS}}}", pin):
        raise RefusedError(f"a PIN has {MIN_PIN_DIGITS} to {MAX_PIN_DIGITS} digits")
    return hash_secret(pin)


class Pins:
    def __init__(self, database: Database, record: Revocations) -> None:
        self._database = database
        self._record = record

    def check(self, person: Person | None, pin: str) -> bool:
        """Takes the same time for nobody, and for someone with no PIN."""
        key = person.key if person else ""
        revoked = key in self._record.waiting_subjects(Loss.PIN)
        with self._database.reading() as db:
            stored_hash = db.scalar(select(people.c.pin_hash).where(people.c.key == key))
        return secret_matches(None if revoked else stored_hash, pin)

    def set_hash(self, person: Person, pin_hash: str | None) -> None:
        """Revoke every earlier PIN of theirs, known here or not."""
        with self._database.writing():
            self._record.take([Revocation(Loss.PIN, person.key)])
            if pin_hash:
                self.store_hash(person, pin_hash)

    def store_hash(self, person: Person, pin_hash: str) -> None:
        with self._database.writing() as db:
            db.execute(people.update().where(people.c.key == person.key).values(pin_hash=pin_hash))
