"""People and events as commands show them."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any

from appliance.access.person import Person
from appliance.access.revocation import Loss, Revocation
from appliance.access.rules import personal_bar
from appliance.admin.reply import Reply, counted, listing
from appliance.admin.times import iso_time
from appliance.store.batches import batches
from appliance.store.history import Event
from appliance.store.models import people as people_table
from appliance.store.store import Store

ERASED = "(erased)"
EVENT_COLUMNS = ("time", "door", "kind", "person", "name", "admin", "detail", "score", "flags")


def person_row(person: Person, now: datetime) -> dict[str, Any]:
    bar = personal_bar(person, now)
    return {
        "id": person.id,
        "name": person.name,
        "number": person.number,
        "groups": person.groups,
        "hands": person.sides,
        "pin": person.has_pin,
        "state": str(bar[0]) if bar else "active",
        "card": person.card,
        "valid_from": person.valid_from,
        "valid_until": person.valid_until,
    }


def visit_row(person: Person, zone: tzinfo | None) -> dict[str, Any]:
    return {
        "visit_starts": iso_time(person.visit_starts_at, zone),
        "visit_ends": iso_time(person.visit_ends_at, zone),
        "uses_left": person.uses_left,
    }


def people_listing(people: Sequence[Person], now: datetime) -> Reply:
    rows = [person_row(person, now) for person in people]
    columns = ("id", "name", "groups", "hands", "pin", "state")
    return listing(rows, columns, counted(len(rows), "person", "people"))


def revocation_rows(store: Store, revocations: Sequence[Revocation]) -> list[dict[str, Any]]:
    zone, known = store.policy.zone(), dict[str, Person]()
    for subjects in batches({revocation.subject for revocation in revocations}):
        known |= {p.key: p for p in store.people.where(people_table.c.key.in_(subjects))}
    rows = []
    for r in revocations:
        person = known.get(r.subject)
        what = {Loss.RULE: r.subject, Loss.GROUP: r.subject, Loss.CODE: None}.get(r.kind, r.item)
        rows.append(
            {
                "key": r.key,
                "time": iso_time(r.at or None, zone),
                "kind": str(r.kind),
                "id": person and person.id,
                "name": person and person.name,
                "what": f"{r.uses} left" if r.uses is not None else r.day or what,
                "door": r.door,
            }
        )
    return rows


def event_row(event: Event, zone: tzinfo | None) -> dict[str, Any]:
    return dict(zip(EVENT_COLUMNS, event_values(event, zone), strict=True))


def event_values(event: Event, zone: tzinfo | None) -> tuple[Any, ...]:
    _, _, at_us, door, kind, person_key, actor, detail, score, flags, _, person_id, name = event
    person = person_id or (person_key and ERASED)
    return iso_time(at_us // 10**6, zone), door, kind, person, name, actor, detail, score, flags
