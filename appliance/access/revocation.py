"""Access that was taken away, and what that leaves of a person's rights."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from appliance.access.person import Person


class Loss(StrEnum):
    """What a revocation takes. Its subject is a person's random key, unless said otherwise."""

    ERASURE = "erasure"
    SUSPENSION = "suspension"
    WITHDRAWAL = "withdrawal"
    """Both hands. The item is the person's answer: `withdrawn` or `declined`."""
    FIRST_DAY = "first-day"
    LAST_DAY = "last-day"
    USE = "use"
    HAND = "hand"
    """The item is its side."""
    PIN = "pin"
    CARD = "card"
    CODE = "code"
    """The item is the enrolment code's key."""
    MEMBERSHIP = "membership"
    """The item is the group."""
    GROUP = "group"
    """The subject is the group."""
    RULE = "rule"
    """The subject is the rule's key."""
    DOOR = "door"
    """The subject is the door's role at a site. The item is `revoked` or `left`.

    For a site that was left under format 1, the subject is a chain of the door's log."""
    ACCOUNT = "account"
    """The subject is a digest of an admin's salted password hash. An item is the one role lost."""
    UNLISTED = "unlisted"
    """Whatever the subject no longer held when the record began. The item lists what it held."""


REVOKED, LEFT = "revoked", "left"


class Revocation(NamedTuple):
    """It holds no name and no secret, so it can outlive an erasure.

    Revocations are not ordered by time. Each copy of the data carries those that it has taken
    account of, and is older than every other one.
    """

    kind: Loss
    subject: str
    item: str | None = None
    day: date | None = None
    uses: int | None = None
    """How many are left."""
    key: str = ""
    at: int = 0
    """The wall time, which is only ever shown."""
    door: str | None = None
    """In a site, the one door at which it holds, because it was made without the server."""
    lifted: bool = False
    proof: str | None = None
    """A site's word that it made this, which its server believes after being restored."""


def losses(old: Person, new: Person) -> Iterator[Revocation]:
    """What no earlier copy of the data may give back after this change."""
    if new.suspended and not old.suspended:
        yield Revocation(Loss.SUSPENSION, old.key)
    # An extension counts too: a backup may hold a later day than either.
    if new.valid_from not in (None, old.valid_from):
        yield Revocation(Loss.FIRST_DAY, old.key, day=new.valid_from)
    if new.valid_until not in (None, old.valid_until):
        yield Revocation(Loss.LAST_DAY, old.key, day=new.valid_until)
    if old.card not in (None, new.card):
        yield Revocation(Loss.CARD, old.key)
    for group in old.groups:
        if group not in new.groups:
            yield Revocation(Loss.MEMBERSHIP, old.key, group)


def gains(old: Person, new: Person) -> Iterator[Revocation]:
    """The kinds of revocation that this change lifts."""
    if old.suspended and not new.suspended:
        yield Revocation(Loss.SUSPENSION, old.key)
    if (new.valid_from or date.min) < (old.valid_from or date.min):
        yield Revocation(Loss.FIRST_DAY, old.key)
    if (new.valid_until or date.max) > (old.valid_until or date.max):
        yield Revocation(Loss.LAST_DAY, old.key)
    for group in new.groups:
        if group not in old.groups:
            yield Revocation(Loss.MEMBERSHIP, old.key, group)


def narrowed(person: Person, revocations: Iterable[Revocation]) -> Person | None:
    """What is left of a person after their revocations; None if they are erased."""
    for kind, _, item, day, uses, *_ in revocations:
        match kind:
            case Loss.ERASURE:
                return None
            case Loss.SUSPENSION:
                person = replace(person, suspended=True)
            case Loss.WITHDRAWAL:
                person = replace(person, sides=())
            case Loss.FIRST_DAY if day:
                person = replace(person, valid_from=max(day, person.valid_from or day))
            case Loss.LAST_DAY if day:
                person = replace(person, valid_until=min(day, person.valid_until or day))
            case Loss.USE if uses is not None and person.uses_left:
                person = replace(person, uses_left=min(uses, person.uses_left))
            case Loss.HAND:
                person = replace(person, sides=tuple(s for s in person.sides if s != item))
            case Loss.PIN:
                person = replace(person, has_pin=False)
            case Loss.CARD:
                person = replace(person, card=None)
            case Loss.MEMBERSHIP:
                person = replace(person, groups=tuple(g for g in person.groups if g != item))
    return person
