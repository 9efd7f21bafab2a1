"""The store, and the access decision that it makes from what it holds."""

import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfoNotFoundError

from sqlalchemy import Engine

from appliance.access.person import Person
from appliance.access.revocation import Loss, Revocation
from appliance.access.rules import Attempt, Factors, Reason, Verdict, judge
from appliance.access.schedule import ScheduleError
from appliance.store import models
from appliance.store.audit import Audit
from appliance.store.clock import Clock, SystemClock
from appliance.store.counts import Counts
from appliance.store.database import Database
from appliance.store.enrolment import Enrolment
from appliance.store.errors import BusyError, DamagedError, StoreError
from appliance.store.fields import checked_label
from appliance.store.hands import Hands
from appliance.store.keyring import Keyring
from appliance.store.own_values import OwnValues
from appliance.store.people import People
from appliance.store.pins import Pins
from appliance.store.policy import Policy
from appliance.store.revocations.record import Revocations
from appliance.store.secrets import SITE, Secrets


class Store:
    """Safe to share between threads. Every part raises a `StoreError` when it cannot work.

    `door` and `origin` (the audit chain to write) are given for a site's server; a door's own
    database holds them.
    """

    def __init__(
        self,
        engine: Engine,
        *,
        door: str | None = None,
        origin: str | None = None,
        keyring: Keyring | None = None,
        clock: Clock | None = None,
    ) -> None:
        self._given = {"door": door, "origin": origin}
        self.database = database = Database(engine)
        self.keyring = keyring or Keyring(None)
        self.clock = clock or SystemClock()
        self.own = OwnValues(database)
        self.secrets = Secrets(database, self.keyring)
        self.revocations = record = Revocations(
            database,
            self.clock,
            scope=lambda: self.door if self.secrets.has(SITE) else None,
            on_hands_removed=lambda: self.hands.removed(),
        )
        self.hands: Hands = Hands(database, self.keyring, self.clock)
        self.people = People(database, self.clock, record)
        self.pins = Pins(database, record)
        self.enrolment = Enrolment(
            database, self.clock, self.people, self.hands, self.pins, self.secrets, record
        )
        self.policy = Policy(database, record)
        self._spending = threading.Lock()
        self.counts = Counts(database)
        self.audit = Audit(database, self.clock, lambda: self.origin, lambda: self.door)
        self.veto: Callable[[], str | None] = lambda: None
        """Says why nobody at all may enter, if so."""

    @property
    def door(self) -> str:
        return self._own("door")

    @property
    def origin(self) -> str:
        return self._own("origin")

    def rename_door(self, typed: str) -> str:
        """The rules that name this door follow it."""
        name = checked_label(typed, "a door")
        with self.database.writing() as db:
            db.execute(
                models.rules.update().where(models.rules.c.door == self.door), {"door": name}
            )
            self.own.set("door", name)
        return name

    def local_time(self) -> datetime:
        return datetime.fromtimestamp(self.clock.now_s(), self.policy.zone())

    def decide(self, person_id: str, shown: Factors, hand_id: str | None = None) -> Verdict:
        """May this person enter now? Changes nothing and never raises: doubt is a refusal."""
        while True:
            waiting = self.revocations.waiting
            verdict = self._decide(person_id, shown, hand_id)
            # One that was stored meanwhile is in neither the snapshot nor the waiting ones.
            if self.revocations.waiting is waiting:
                return verdict

    def _decide(self, person_id: str, shown: Factors, hand_id: str | None) -> Verdict:
        try:
            with self.database.reading():
                person = self.people.find(person_id)
                if person is None or (hand_id and not self.hands.belongs_to(hand_id, person)):
                    return Verdict(Reason.UNKNOWN, ("the person or the hand has been erased",))
                now = None if self.clock.doubt() else self.local_time()
                return self.judge(person, Attempt(self.door, shown, now))
        except StoreError as error:
            return Verdict(Reason.OUT_OF_SERVICE, (str(error),))
        # SQLite has no checksums, so a flipped bit comes back as a value that cannot be parsed.
        except (ScheduleError, ValueError, ZoneInfoNotFoundError):
            return Verdict(Reason.OUT_OF_SERVICE, ("a stored date, rule or zone is damaged",))

    def admit(self, person_id: str, shown: Factors, hand_id: str | None = None) -> Verdict:
        """As `decide`, but an allowed visitor's use is spent first. Open the door on this."""
        verdict = self.decide(person_id, shown, hand_id)
        if not verdict.allowed or verdict.person is None or verdict.person.uses_left is None:
            return verdict
        try:
            # A grant lives 2 s, so this must not wait for an admin's long change.
            with self._spending:
                spent = self.revocations.insist(lambda: self._spend_use(person_id), 0, BusyError)
        except StoreError as error:
            return replace(verdict, reason=Reason.OUT_OF_SERVICE, steps=(str(error),))
        return verdict if spent else replace(verdict, reason=Reason.USED_UP)

    def judge(self, person: Person, attempt: Attempt) -> Verdict:
        if veto := self.veto():
            return Verdict(Reason.OUT_OF_SERVICE, (veto,), person)
        now = attempt.local_time
        days = [now.date(), now.date() - timedelta(days=1)] if now else []
        return judge(person, self.policy.rules(person.groups), self.policy.holidays(days), attempt)

    def _own(self, name: str) -> str:
        if value := self._given[name] or self.own.get(name):
            return value
        raise DamagedError(f"the database has lost its {name}")

    def _spend_use(self, person_id: str) -> bool:
        person = self.people.get(person_id)
        if person.uses_left:
            self.revocations.take([Revocation(Loss.USE, person.key, uses=person.uses_left - 1)])
        return bool(person.uses_left)
