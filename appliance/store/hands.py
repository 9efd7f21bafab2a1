"""Templates, encrypted at rest."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, cast

from sqlalchemy import select

from appliance.access.person import Person
from appliance.store import models
from appliance.store.batches import batches
from appliance.store.cipher import Cipher, SealError
from appliance.store.clock import Clock
from appliance.store.database import Database
from appliance.store.keyring import Keyring
from appliance.store.models import hand_scores, hands, people

_BATCH = 100

logger = logging.getLogger(__name__)


class StoredHand(NamedTuple):
    hand_id: str
    person_id: str
    template: bytes


def template_context(hand_key: str, person_key: str) -> str:
    """Sealed with this, a template cannot be moved to another person."""
    return f"template {hand_key} of {person_key}"


class Hands:
    """A hand that is enrolled again gets a new id. One that is rewritten gets a new edition."""

    def __init__(self, database: Database, keyring: Keyring, clock: Clock) -> None:
        self._database = database
        self._keyring = keyring
        self._clock = clock
        self._watchers: list[Callable[[], None]] = []
        self.unreadable: set[str] = set()
        """Hands whose template failed to decrypt."""
        self.too_new: set[str] = set()
        """Hands whose template has a format that this release cannot read."""

    def watch(self, callback: Callable[[], None]) -> None:
        """Call back, in the writer's thread, after each commit that adds or removes hands."""
        self._watchers.append(callback)

    def ids(self) -> set[str]:
        with self._database.reading() as db:
            return set(db.scalars(select(hands.c.key)).all())

    def editions(self) -> dict[str, int]:
        with self._database.reading() as db:
            return dict(cast(Any, db.execute(select(hands.c.key, hands.c.edition)).all()))

    def load(self, hand_ids: Iterable[str]) -> Iterator[StoredHand]:
        """Decrypt a few at a time. Hands that are gone or damaged are left out."""
        query = select(hands.c.key, hands.c.person_key, people.c.id, hands.c.template).join(people)
        for wanted in batches(hand_ids, _BATCH):
            # A rotation may add or drop a key during the read.
            keys_before = self._keyring.keys.templates
            with self._database.reading() as db:
                rows = db.execute(query.where(hands.c.key.in_(wanted))).all()
            cipher = Cipher(*keys_before, *self._keyring.keys.templates)
            for key, person_key, person_id, sealed in rows:
                try:
                    template = cipher.open(sealed, template_context(key, person_key))
                except SealError as error:
                    logger.error("%s", error)
                    self.unreadable.add(key)
                else:
                    yield StoredHand(key, person_id, template)

    def belongs_to(self, hand_id: str, person: Person) -> bool:
        """A hand whose revocation still waits is stored, but is not among the person's sides."""
        query = select(hands.c.side).where(hands.c.person_key == person.key, hands.c.key == hand_id)
        with self._database.reading() as db:
            return db.scalar(query) in person.sides

    def put(self, person_key: str, side: str, template: bytes) -> str:
        """Store a hand in place of the one on that side, and return its id."""
        key = models.new_key()
        with self._database.writing() as db:
            sealed = self._keyring.cipher.seal(template, template_context(key, person_key))
            same_hand = (hands.c.person_key == person_key) & (hands.c.side == side)
            if db.execute(hands.delete().where(same_hand)).rowcount:
                self.removed()
            row = {"key": key, "person_key": person_key, "side": side, "template": sealed}
            db.execute(hands.insert(), row | {"enrolled_at": int(self._clock.now_s())})
            self.changed()
        return key

    def changed(self) -> None:
        """Tell the watchers, once the open write is committed."""
        self._database.after_commit(self._tell_watchers)

    def removed(self) -> None:
        """As `changed`, and wipe what is left of the removed hands."""
        self.changed()
        self._database.after_commit(self._database.scrub)

    def _tell_watchers(self) -> None:
        for watcher in self._watchers:
            watcher()

    def forget_orphan_scores(self) -> None:
        with self._database.writing() as db:
            orphaned = hand_scores.c.hand_key.not_in(select(hands.c.key))
            db.execute(hand_scores.delete().where(orphaned))
