"""Adding, changing and erasing people."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

import click

from appliance.access.cards import parse_card
from appliance.access.person import Person
from appliance.access.revocation import Loss, Revocation
from appliance.admin.context import Context
from appliance.admin.errors import UsageError
from appliance.admin.reply import Reply, counted, done
from appliance.admin.table import ENROLLER, OWNER, Handler, Scope, command, yes_option
from appliance.admin.times import parse_day
from appliance.store.fields import checked_name
from appliance.store.hashing import random_digits
from appliance.store.people import new_person
from appliance.store.pins import MIN_PIN_DIGITS, hash_pin
from appliance.store.store import Store

NONE = "none"

id_argument = click.argument("person_id", metavar="ID")
group_option = click.option(
    "--group", "groups", multiple=True, metavar="GROUP", help="Be in just these groups."
)


def _detail_options(handler: Handler) -> Handler:
    for option in (
        click.option("--until", "valid_until", metavar="DAY|none", help="The last day, included."),
        click.option("--from", "valid_from", metavar="DAY|none", help="The first day of entry."),
        click.option("--card", metavar="CARD|none", help="The number for an access panel."),
        group_option,
    ):
        handler = option(handler)
    return handler


def typed_details(store: Store, groups: tuple[str, ...], **typed: str | None) -> dict[str, Any]:
    """The fields of a `Person` that were given as options."""
    today = store.local_time().date()
    parsers: dict[str, Callable[[str], Any]] = {"card": parse_card}
    fields = {
        field: None
        if text.lower() == NONE
        else parsers.get(field, lambda t: parse_day(t, today))(text)
        for field, text in typed.items()
        if text is not None
    }
    if groups:
        fields["groups"] = tuple(sorted({store.policy.group_named(name) for name in groups}))
    return fields


def _for_log(fields: dict[str, Any]) -> str:
    """A name or a card would identify the person after erasure."""
    return ", ".join(
        field if field in ("name", "card") else f"{field}={_plain(value)}"
        for field, value in fields.items()
    )


def _plain(value: object) -> str:
    return "+".join(value) if isinstance(value, tuple) else str(value or NONE)


@command(
    "person add",
    ENROLLER,
    Scope.SITE_WRITE,
    "person add 1001 Ada Lovelace",
    'person add 1002 "Alan Turing" --until 2030-06-30',
)
@id_argument
@click.argument("name", nargs=-1, required=True)
@_detail_options
def add(context: Context, person_id: str, name: tuple[str, ...], **typed: Any) -> Reply:
    """Add a person, to the group members unless told otherwise."""
    fields = typed_details(context.store, **typed)
    person = context.store.people.add(new_person(person_id, " ".join(name), **fields))
    context.record(_for_log(fields), person)
    keypad = "" if person.number == person.id else f" Their keypad number is {person.number}."
    return done(
        f"Added {person.name} ({person.id}).{keypad} Next: enrol code {person.id}",
        id=person.id,
        name=person.name,
        number=person.number,
    )


@command(
    "person edit",
    ENROLLER,
    Scope.SITE_WRITE,
    'person edit 1001 --name "Ada King"',
    "person edit 1001 --until none --card 12:3456",
    revokes=True,
)
@id_argument
@click.option("--name", help="The new name.")
@_detail_options
def edit(context: Context, person_id: str, name: str | None, **typed: Any) -> Reply:
    """Change a person's name, groups, card or dates."""
    fields = typed_details(context.store, **typed)
    if name is not None:
        fields["name"] = checked_name(name)
    if not fields:
        raise UsageError("say what to change; see 'help person edit'")
    person = _change(context, person_id, **fields)
    return done(f"Changed {person.name} ({person.id}).", id=person.id)


@command("person suspend", ENROLLER, Scope.SITE_WRITE, "person suspend 1001", revokes=True)
@id_argument
def suspend(context: Context, person_id: str) -> Reply:
    """Keep a person out, but keep their data."""
    person = context.store.people.get(person_id)
    context.store.revocations.take([Revocation(Loss.SUSPENSION, person.key)])
    context.record(person=person)
    return done(f"{person.name} is suspended until 'person resume {person.id}'.", id=person.id)


@command("person resume", ENROLLER, Scope.SITE_WRITE, "person resume 1001")
@id_argument
def resume(context: Context, person_id: str) -> Reply:
    """End a suspension."""
    person = _change(context, person_id, "", suspended=False)
    return done(f"{person.name} is no longer suspended.", id=person.id)


@command(
    "person expire",
    ENROLLER,
    Scope.SITE_WRITE,
    "person expire 1001",
    "person expire 1001 friday",
    revokes=True,
)
@id_argument
@click.argument("last_day", required=False)
def expire(context: Context, person_id: str, last_day: str | None) -> Reply:
    """End a person's access now, or after a last day."""
    today = context.store.local_time().date()
    day = parse_day(last_day, today) if last_day else today - timedelta(days=1)
    person = context.store.people.get(person_id)
    first = person.valid_from
    dates: dict[str, Any] = {"valid_until": day}
    # Moving the first day up to a day that is still to come would let them in on it.
    if first and day < min(first, today):
        dates["valid_from"] = day
    text = f"The last day of {person.name} is {day}."
    if day == person.valid_until or (
        "valid_from" in dates and context.store.database.only_revoking
    ):
        # There is no row to change, or no way to, but a backup may hold a later day.
        context.store.revocations.take([Revocation(Loss.LAST_DAY, person.key, day=day)])
        context.record(_for_log(dates), person)
    else:
        _change(context, person_id, **dates)
        if "valid_from" in dates:
            text += (
                f" So is their first, which was {first}; set it again if you extend their access."
            )
    return done(text, id=person.id, valid_until=day)


def _change(context: Context, person_id: str, detail: str | None = None, **fields: Any) -> Person:
    person = replace(context.store.people.get(person_id), **fields)
    context.store.people.update(person)
    context.record(_for_log(fields) if detail is None else detail, person)
    return person


@command(
    "person erase", OWNER, Scope.SITE_WRITE, "person erase 1001 --yes", talks=True, revokes=True
)
@id_argument
@yes_option
def erase(context: Context, person_id: str, yes: bool) -> Reply:
    """Erase a person's name, hands, PIN and consents for good.

    Their events stay in the log, with no way to tell whose they were.
    """
    store = context.store
    person = store.people.get(person_id)
    context.confirm(f"This erases {person.name} ({person.id}) for good.", yes)
    with store.database.writing():
        store.people.erase([person.key])
        context.record(person=person)
    text = f"Erased {person.id}. Earlier backups hold them until those expire."
    if store.database.scrub_due:
        text += " A backup is being read; the last traces are wiped when it ends."
    return done(text, id=person.id)


@command(
    "person withdraw",
    ENROLLER,
    Scope.SITE_WRITE,
    "person withdraw 1001 --yes",
    talks=True,
    revokes=True,
)
@id_argument
@yes_option
def withdraw(context: Context, person_id: str, yes: bool) -> Reply:
    """Erase a person's hands and record that consent is withdrawn."""
    person = context.store.people.get(person_id)
    context.confirm(f"This erases the hands of {person.name} ({person.id}).", yes)
    with context.store.database.writing():
        hands = context.store.enrolment.withdraw(person)
        context.record(person=person)
    other_way = "Their PIN still works." if person.has_pin else f"Next: person pin {person.id}"
    return done(f"Erased {counted(hands, 'hand')}. {other_way}", id=person.id, hands=hands)


@command(
    "person pin",
    ENROLLER,
    Scope.SITE_WRITE,
    "person pin 1001",
    "person pin 1001 --clear",
    revokes=True,
)
@id_argument
@click.option("--clear", is_flag=True, help="Take the PIN away instead.")
def pin(context: Context, person_id: str, clear: bool) -> Reply:
    """Give a person a new random PIN.

    To let them choose their own, give them an enrolment code.
    """
    person = context.store.people.get(person_id)
    digits = None if clear else random_digits(MIN_PIN_DIGITS)
    context.store.pins.set_hash(person, digits and hash_pin(digits))
    context.record("cleared" if clear else "", person)
    text = f"has the keypad number {person.number} and the PIN {digits}" if digits else "has no PIN"
    return done(f"{person.name} {text}.", id=person.id, number=person.number, pin=digits)
