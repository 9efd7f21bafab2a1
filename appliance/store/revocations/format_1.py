"""The revocations that data of format 1 implies, since it kept no record of them.

Its rows say what everyone held at one place in the log. The keys of the revocations name that
place, so a backup whose log reaches it counts as having taken account of them.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from sqlalchemy import Connection, func, select

from appliance.access.revocation import LEFT, Loss, Revocation
from appliance.store.batches import batches
from appliance.store.models import consents, events, hands, memberships, new_key, people, rules
from appliance.store.people import by_person

# Too short to tell which card was meant, and long enough to tell it from the one before.
_FINGERPRINT_CHARS = 4
_OUTBOX_KINDS = {"withdrew": (Loss.WITHDRAWAL, "withdrawn"), "used": (Loss.USE, None)}


def implied(
    db: Connection, origin: str, seq: int, origins: Collection[str]
) -> Iterator[Revocation]:
    """Of a single door, whose log has the chains in `origins`."""
    found = chain(_limits(db), _withdrawals(db), _lists(db, origins), _left_site(db, origins))
    return _placed(found, origin, seq)


def implied_at_a_server(db: Connection) -> Iterator[Revocation]:
    """It gets no lists, which only serve to check a door's backups."""
    return _placed(chain(_limits(db), _withdrawals(db)), new_key(), 0)


def implied_in_a_site(
    db: Connection, origin: str, seq: int, origins: Collection[str]
) -> Iterator[Revocation]:
    """The door gets the rest from its server."""
    return _placed(_lists(db, origins), origin, seq)


def is_reached(revocation: Revocation, last_seqs: Mapping[str, int]) -> bool:
    """Whether a log with these chains reaches the place that implied the revocation."""
    origin, *place = revocation.key.split(".")
    return bool(place) and last_seqs.get(origin, -1) >= int(place[0])


def from_row(table: str, row: Mapping[str, Any], door: str | None) -> Revocation | None:
    """What a row of `erasures`, `local_suspensions` or `site_outbox` has become."""
    key = row["person_key"]
    if table == "erasures":
        return Revocation(Loss.ERASURE, key, key=key, at=row["erased_at"], proof=row["proof"])
    if table == "local_suspensions":
        own_key = _digest(f"{key} {row['at']} {door}")[:20]
        return Revocation(Loss.SUSPENSION, key, key=own_key, at=row["at"], door=door)
    if row["kind"] not in _OUTBOX_KINDS:
        return None
    kind, item = _OUTBOX_KINDS[row["kind"]]
    return Revocation(kind, key, item, key=_digest(f"{key} {row['id']} {door}")[:20], door=door)


def drop_unlisted(
    db: Connection, lists: Iterable[Revocation], origins: Iterable[str], spared: Iterable[str]
) -> dict[Loss, int]:
    """Drop what a backup from before the lists holds beyond them, but for the groups and rules
    named in `spared`. `origins` are the backup's chains."""
    dropped = dict.fromkeys((Loss.MEMBERSHIP, Loss.HAND, Loss.PIN, Loss.CARD, Loss.RULE), 0)
    origins, spared = set(origins), set(spared)
    spared |= set(db.scalars(select(rules.c.key).where(rules.c.group_name.in_(spared))))
    for batch in batches(lists):
        held = _holdings(db, [listed.subject for listed in batch])
        for listed in batch:
            if listed.subject in origins:
                held[listed.subject] = [(Loss.RULE, key) for key in db.scalars(select(rules.c.key))]
            allowed = (listed.item or "").split()
            for kind, value in held.get(listed.subject, ()):
                if _fingerprint(listed.subject, kind, value) not in allowed and value not in spared:
                    dropped[kind] += db.execute(_dropping(listed.subject, kind, value)).rowcount
    return dropped


def _placed(found: Iterable[Revocation], origin: str, seq: int) -> Iterator[Revocation]:
    return (r._replace(key=f"{origin}.{seq}.{number}") for number, r in enumerate(found))


def _left_site(db: Connection, origins: Collection[str]) -> Iterator[Revocation]:
    leaving = select(events.c.seq).filter_by(kind="admin", detail="site leave").limit(1)
    if db.scalar(leaving):
        yield from (Revocation(Loss.DOOR, origin, LEFT) for origin in sorted(origins))


def _limits(db: Connection) -> Iterator[Revocation]:
    c = people.c
    query = select(c.key, c.suspended, c.valid_from, c.valid_until, c.uses_left).order_by(c.key)
    for key, suspended, first_day, last_day, uses in db.execute(query).all():
        if suspended:
            yield Revocation(Loss.SUSPENSION, key)
        if first_day:
            yield Revocation(Loss.FIRST_DAY, key, day=first_day)
        if last_day:
            yield Revocation(Loss.LAST_DAY, key, day=last_day)
        if uses is not None:
            yield Revocation(Loss.USE, key, uses=uses)


def _withdrawals(db: Connection) -> Iterator[Revocation]:
    c, other = consents.c, consents.alias().c
    last_at = select(func.max(other.at)).where(other.person_key == c.person_key).scalar_subquery()
    query = select(c.person_key, c.answer, c.at).where(c.answer != "accepted", c.at == last_at)
    query = query.where(c.person_key.not_in(select(hands.c.person_key))).order_by(c.key)
    for key, answer, at in db.execute(query).all():
        yield Revocation(Loss.WITHDRAWAL, key, answer, at=at)


def _lists(db: Connection, origins: Collection[str]) -> Iterator[Revocation]:
    held_rules = [(Loss.RULE, key) for key in db.scalars(select(rules.c.key))]
    yield from (_list(origin, held_rules) for origin in sorted(origins))
    for keys in batches(db.scalars(select(people.c.key).order_by(people.c.key)).all()):
        held = _holdings(db, keys)
        yield from (_list(key, held[key]) for key in keys)


def _list(subject: str, held: list[tuple[Loss, str]]) -> Revocation:
    listed = sorted(_fingerprint(subject, kind, value) for kind, value in held)
    return Revocation(Loss.UNLISTED, subject, " ".join(listed))


def _holdings(db: Connection, keys: list[str]) -> dict[str, list[tuple[Loss, str]]]:
    among = [people.c.key.in_(keys)]
    groups, own = (by_person(db, of, among) for of in (memberships.c.group_name, hands.c.key))
    query = select(people.c.key, people.c.pin_hash, people.c.card).where(*among)
    return {
        key: [
            *((Loss.MEMBERSHIP, name) for name in groups.get(key, ())),
            *((Loss.HAND, hand) for hand in own.get(key, ())),
            *((kind, value) for kind, value in ((Loss.PIN, pin), (Loss.CARD, card)) if value),
        ]
        for key, pin, card in db.execute(query).all()
    }


def _dropping(subject: str, kind: Loss, value: str) -> Any:
    if kind is Loss.MEMBERSHIP:
        return memberships.delete().filter_by(person_key=subject, group_name=value)
    if kind in (Loss.HAND, Loss.RULE):
        return (hands if kind is Loss.HAND else rules).delete().filter_by(key=value)
    column = "pin_hash" if kind is Loss.PIN else "card"
    return people.update().filter_by(key=subject, **{column: value}).values({column: None})


def _fingerprint(subject: str, kind: Loss, value: str) -> str:
    return _digest(f"{subject} {kind} {value}")[: _FINGERPRINT_CHARS if kind is Loss.CARD else 10]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
