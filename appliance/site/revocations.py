"""A door's record of revocations, held against its site's.

One that has a proof is the site's. One that names the door was made here, and holds here alone.
Any other stems from the door's time on its own, and only guards its backups of that time.
"""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import bindparam, select

from appliance.access.revocation import Loss, Revocation
from appliance.store import models
from appliance.store.batches import batches, execute_each
from appliance.store.models import revocations
from appliance.store.revocations.record import STANDS
from appliance.store.store import Store

NEVER_AT_ONE_DOOR = (Loss.DOOR, Loss.ACCOUNT, Loss.UNLISTED)

OWN = revocations.c.door.is_not(None)
UNSENT = ~revocations.c.at_site & (OWN | revocations.c.proof.is_not(None))
_ENROLLED = (Loss.WITHDRAWAL, Loss.HAND, Loss.PIN)
_OF_POLICY = (Loss.RULE, Loss.GROUP)


def unsent(store: Store) -> list[Revocation]:
    waiting = [r for r in store.revocations.waiting.values() if r.door]
    return store.revocations.where(UNSENT) + waiting


def mark(store: Store, these: Iterable[Revocation], *, at_site: bool) -> None:
    """One that was lifted meanwhile is left as it is."""
    c = revocations.c
    same = (c.key == bindparam("k"), c.lifted == bindparam("l"), c.at_site != at_site)
    update = revocations.update().where(*same).values(at_site=at_site)
    with store.database.writing() as db:
        execute_each(db, update, ({"k": r.key, "l": r.lifted} for r in these))


def take_in(store: Store, offered: Sequence[Revocation]) -> list[Revocation]:
    """Return those that are new here. A lift that the server has yet to hear of stays."""
    record = store.revocations
    new = record.learn(offered)
    for batch in batches(offered):
        ours = {r.key: r for r in record.where(revocations.c.key.in_([r.key for r in batch]))}
        ahead = [ours[r.key]._replace(door=r.door) for r in batch if _is_ahead(ours[r.key], r)]
        agreed = [r for r in batch if not _is_ahead(ours[r.key], r)]
        record.amend(r for r in (*agreed, *ahead) if _state(r) != _state(ours[r.key]))
        mark(store, agreed, at_site=True)
        mark(store, ahead, at_site=False)
    return new


def note_forgotten(store: Store, everything: Sequence[Revocation]) -> bool:
    """Send again what the server no longer has. Return whether any of that was the site's."""
    with store.database.reading() as db:
        keys = set(db.scalars(select(revocations.c.key).where(revocations.c.at_site)))
    forgotten = [
        revocation
        for batch in batches(keys - {r.key for r in everything})
        for revocation in store.revocations.where(revocations.c.key.in_(batch))
    ]
    mark(store, forgotten, at_site=False)
    return any(revocation.proof for revocation in forgotten)


def erased_here(store: Store) -> set[str]:
    erasure = revocations.c.kind == str(Loss.ERASURE)
    return {r.subject for r in store.revocations.where(STANDS, erasure, OWN | UNSENT)}


def narrow(
    store: Store, fetched: Collection[str], enrolled: Collection[str], new: Iterable[Revocation]
) -> int:
    """Take from fetched rows what the server's own do not lack yet.

    `enrolled` are the people whose enrolment has not been sent. It is later than every revocation
    but the `new` ones. Return how much of it those took.
    """
    record = store.revocations
    record.enforce(
        [
            r
            for r in record.where(STANDS, OWN | UNSENT)
            if (r.kind in _OF_POLICY or r.subject in fetched)
            and not (r.kind in _ENROLLED and r.subject in enrolled and r.door)
        ]
    )
    return record.enforce([r for r in new if r.kind in _ENROLLED and r.subject in enrolled]).total()


def lift_own(store: Store, among: Iterable[Revocation]) -> list[Revocation]:
    """Lift those that hold at this door alone, and have the next sync fetch what they took."""
    own = [revocation for revocation in among if revocation.door]
    known = models.site_revisions
    with store.database.writing() as db:
        store.revocations.lift_exactly(own)
        if any(revocation.kind is Loss.GROUP for revocation in own):
            db.execute(known.delete())
        theirs = known.delete().where(known.c.person_key == bindparam("whose"))
        execute_each(db, theirs, ({"whose": revocation.subject} for revocation in own))
    return own


def make_plain(store: Store) -> None:
    """On a door that is on its own again, nothing holds "at one door" any more."""
    record = store.revocations
    with store.database.writing() as db:
        db.execute(revocations.update().where(revocations.c.at_site).values(at_site=False))
    own = record.where(OWN)
    record.amend(revocation._replace(door=None) for revocation in own)
    record.enforce([revocation for revocation in own if revocation.kind is Loss.SUSPENSION])


def note_unsent_enrolments(store: Store) -> None:
    """Record what they may have replaced, which the server would have done."""
    unsent_keys = select(models.site_outbox.c.person_key)
    for person in store.people.where(models.people.c.key.in_(unsent_keys)):
        slots = [Revocation(Loss.HAND, person.key, side) for side in person.sides]
        store.revocations.note(slots + [Revocation(Loss.PIN, person.key)] * person.has_pin)


def _is_ahead(ours: Revocation, theirs: Revocation) -> bool:
    return ours.lifted and not theirs.lifted and bool(ours.proof or theirs.door)


def _state(revocation: Revocation) -> tuple[object, ...]:
    return revocation.door, revocation.lifted, revocation.proof
