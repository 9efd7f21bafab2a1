"""Finding people, and showing what is held on them."""

import json
import unicodedata
from collections.abc import Iterator
from typing import Any

import click
from sqlalchemy import select

from appliance.access.person import Person
from appliance.admin.commands.people import id_argument
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, counted, details, done, listing
from appliance.admin.table import ANY_ADMIN, AUDITOR, Scope, command
from appliance.admin.times import iso_time
from appliance.admin.views import event_row, people_listing, person_row, visit_row
from appliance.store import drift
from appliance.store.audit import Kind
from appliance.store.history import EventFilter, all_events, newest_events
from appliance.store.models import hands, people
from appliance.store.people import NOT_ENROLLED, SUSPENDED, in_group
from appliance.store.store import Store

MAX_FOUND = 1000
# Letters whose stroke is not an accent that Unicode can take off.
_STROKED = str.maketrans("øłđıħ", "oldih")

only_group = click.option("--group", help="Only this group.")


def group_filter(store: Store, group: str | None) -> list[Any]:
    return [] if group is None else [in_group(store.policy.group_named(group))]


@command("person list", ANY_ADMIN, Scope.SITE_READ, "person list", "person list --suspended")
@only_group
@click.option("--suspended", is_flag=True, help="Only those who are suspended.")
@click.option("--expired", is_flag=True, help="Only those whose last day has passed.")
def list_(context: Context, group: str | None, suspended: bool, expired: bool) -> Reply:
    """List people by ID."""
    now = context.store.local_time()
    conditions = group_filter(context.store, group)
    if expired:
        conditions.append(people.c.valid_until < now.date())
    if suspended:
        conditions.append(SUSPENDED)
    return people_listing(context.store.people.where(*conditions), now)


@command("person search", ANY_ADMIN, Scope.SITE_READ, "person search love")
@click.argument("words", nargs=-1, required=True)
def search(context: Context, words: tuple[str, ...]) -> Reply:
    """Find people by parts of their name, ID, number or card.

    Case and accents do not matter.
    """
    store, c = context.store, people.c
    parts = _folded(" ".join(words)).split()
    with store.database.reading() as db:
        rows = db.execute(select(c.key, c.id, c.name, c.number, c.card)).all()
        texts = [(key, _folded(" ".join(filter(None, fields)))) for key, *fields in rows]
        for part in parts:
            texts = [(key, text) for key, text in texts if part in text]
        if len(texts) > MAX_FOUND:
            raise CommandError(f"{len(texts):,} people match; type more, or use 'person list'")
        found = store.people.where(c.key.in_([key for key, _ in texts]))
    return people_listing(found, store.local_time())


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_STROKED)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@command("person show", ANY_ADMIN, Scope.SITE_READ, "person show 1001")
@id_argument
def show(context: Context, person_id: str) -> Reply:
    """Show one person, with their consents."""
    store = context.store
    data = _record(store, person := store.people.get(person_id))
    entries = newest_events(store, EventFilter(person.key, Kind.GRANTED), 1)
    data["last_entry"] = event_row(entries[0], store.policy.zone())["time"] if entries else None
    consents = [
        f"{c['answer']} {c['at'][:10]}" + (f" (notice {v})" if (v := c["notice_version"]) else "")
        for c in data["consents"]
    ]
    return details(data, data | {"consents": consents})


def _record(store: Store, person: Person) -> dict[str, Any]:
    now = store.local_time()
    consents = [c | {"at": iso_time(c["at"], now.tzinfo)} for c in store.enrolment.consents(person)]
    visit = visit_row(person, now.tzinfo) if person.is_visitor else {}
    return person_row(person, now) | visit | {"consents": consents}


@command("person unenrolled", ANY_ADMIN, Scope.SITE_READ, "person unenrolled")
@only_group
def unenrolled(context: Context, group: str | None) -> Reply:
    """List who has neither a hand nor a PIN yet."""
    store = context.store
    found = store.people.where(NOT_ENROLLED, *group_filter(store, group))
    return people_listing(found, store.local_time())


@command("person drifting", ANY_ADMIN, Scope.DEVICE, "person drifting")
def drifting(context: Context) -> Reply:
    """List whose scores at this door have sunk; they should enrol again."""
    with context.device.database.reading() as db:
        found = drift.drifting(db)
    rows = [
        hand._asdict() | {name: round(getattr(hand, name), 1) for name in drift.Drift._fields[3:]}
        for hand in found
    ]
    advice = "; give each an enrolment code" if rows else ""
    return listing(rows, drift.Drift._fields, counted(len(rows), "drifting hand") + advice)


@command("person export", AUDITOR, Scope.SITE_READ, "person export 1001 ada.json", audited=True)
@id_argument
@click.argument("file", default="-")
def export(context: Context, person_id: str, file: str) -> Reply:
    """Write everything held on one person, as JSON.

    Templates and the PIN's hash are described but left out, since they open the door.
    """
    person = context.store.people.get(person_id)
    context.record(person=person)
    context.front.send_file(file, (part.encode() for part in _dossier(context.store, person)))
    return Reply(None) if file == "-" else done(f"Wrote {file}.")


def _dossier(store: Store, person: Person) -> Iterator[str]:
    zone = store.policy.zone()
    with store.database.reading() as db:
        added_at = db.scalar(select(people.c.added_at).where(people.c.key == person.key))
        theirs = select(hands.c.side, hands.c.enrolled_at).where(hands.c.person_key == person.key)
        templates = [{"side": s, "enrolled": iso_time(at, zone)} for s, at in db.execute(theirs)]
    record = _record(store, person) | {"added": iso_time(added_at, zone), "templates": templates}
    dump = json.JSONEncoder(ensure_ascii=False, default=str).encode
    yield f'{{"format": 1,\n"person": {dump(record)},\n"events": ['
    for number, event in enumerate(all_events(store.database, EventFilter(person.key))):
        yield f"{',' if number else ''}\n{dump(event_row(event, zone))}"
    yield "\n]}\n"
