"""Letting people enrol. Adding a hand is issuing a key, so each step is logged."""

import click

from appliance.access.person import Person
from appliance.admin.commands.directory import group_filter, only_group
from appliance.admin.commands.people import id_argument
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.spreadsheet import send_table
from appliance.admin.table import ANY_ADMIN, ENROLLER, Scope, command
from appliance.admin.times import iso_time, parse_duration_s, spell_time
from appliance.store.enrolment import SITTING_S
from appliance.store.models import people
from appliance.store.people import NOT_ENROLLED

_valid_option = click.option(
    "--valid", default="7d", show_default=True, metavar="DURATION", help="How long a code works."
)


def _invitee(context: Context, person_id: str) -> Person:
    person = context.store.people.get(person_id)
    if person.suspended:
        raise CommandError(f"{person.id} is suspended; run 'person resume {person.id}' first")
    if person.is_visitor:
        raise CommandError(f"{person.id} is a visitor, who has a PIN and does not enrol")
    return person


@command("enrol code", ENROLLER, Scope.SITE_WRITE, "enrol code 1001", "enrol code 1001 --valid 1h")
@id_argument
@_valid_option
def code(context: Context, person_id: str, valid: str) -> Reply:
    """Make a single-use code with which a person enrols at the kiosk."""
    person, zone = _invitee(context, person_id), context.store.policy.zone()
    (digits,), expires_at = context.store.enrolment.issue_codes([person], parse_duration_s(valid))
    context.record(f"valid {valid}", person)
    return done(
        f"Enrolment code for {person.name}: {digits}\n"
        f"It works once, until {spell_time(expires_at, zone)}.",
        id=person.id,
        code=digits,
        expires=iso_time(expires_at, zone),
    )


@command(
    "enrol codes",
    ENROLLER,
    Scope.SITE_WRITE,
    "enrol codes",
    "enrol codes codes.csv --group members --valid 14d",
    talks=True,
)
@click.argument("file", required=False)
@only_group
@_valid_option
@click.option("--renew", is_flag=True, help="Also replace the codes that are still valid.")
def codes(context: Context, file: str | None, group: str | None, valid: str, renew: bool) -> Reply:
    """Make codes for everyone who has not enrolled and holds none.

    They are shown only once; FILE takes them as CSV or xlsx, for a mail merge.
    """
    store = context.store
    with store.database.writing():
        conditions = [NOT_ENROLLED, *group_filter(store, group)]
        if not renew:
            conditions.append(~store.enrolment.holds_code())
        invited = [p for p in store.people.where(*conditions) if not (p.suspended or p.is_visitor)]
        progress = context.progress("codes made")
        issued, expires_at = store.enrolment.issue_codes(invited, parse_duration_s(valid), progress)
        context.record(f"for {counted(len(invited), 'person', 'people')}, valid {valid}")
    expires = spell_time(expires_at, store.policy.zone())
    columns = ("id", "name", "code", "expires")
    rows = [(p.id, p.name, digits, expires) for p, digits in zip(invited, issued, strict=True)]
    if not rows:
        return listing([], columns, "Nobody needs a code; --renew replaces those that are out.")
    if file:
        return send_table(context, file, columns, rows)
    shown = [dict(zip(columns, row, strict=True)) for row in rows]
    return listing(shown, columns, counted(len(rows), "code"))


@command("enrol revoke", ENROLLER, Scope.SITE_WRITE, "enrol revoke 1001", revokes=True)
@id_argument
def revoke(context: Context, person_id: str) -> Reply:
    """Make a person's enrolment code stop working."""
    person = context.store.people.get(person_id)
    context.store.enrolment.revoke_codes([person])
    context.record(person=person)
    return done(f"{person.name} holds no code now.", id=person.id)


@command(
    "enrol start",
    ENROLLER,
    Scope.SITE_WRITE,
    "enrol start 1001",
    "enrol start 1001 --hand left --agreed",
    talks=True,
)
@id_argument
@click.option(
    "--hand", type=click.Choice(["left", "right"], case_sensitive=False), help="Just this hand."
)
@click.option(
    "--agreed",
    is_flag=True,
    help="They have read 'enrol notice' and accept it. A door with no screen needs this.",
)
def start(context: Context, person_id: str, hand: str | None, agreed: bool) -> Reply:
    """Start a person's enrolment at the kiosk now, with no code to type."""
    kiosk, person = context.appliance.kiosk, _invitee(context, person_id)
    store = context.store
    with store.database.writing():
        if not store.people.where(people.c.key == person.key, store.enrolment.holds_code()):
            store.enrolment.issue_codes([person], SITTING_S)
        context.record("with consent given to the admin" if agreed else "", person)
    kiosk.start_enrolment(person.id, hand and hand[0].upper(), agreed)
    return done(f"The kiosk is waiting for {person.name}.", id=person.id)


@command("enrol cancel", ENROLLER, Scope.DEVICE, "enrol cancel", audited=True)
def cancel(context: Context) -> Reply:
    """Stop the enrolment at the kiosk."""
    context.appliance.kiosk.cancel_enrolment()
    return done("The kiosk is free.")


@command("enrol notice", ANY_ADMIN, Scope.DEVICE, "enrol notice")
def notice(context: Context) -> Reply:
    """Show the privacy notice that people are asked to accept."""
    shown = context.appliance.kiosk.notice
    text = f"{shown.text}\n\nVersion {shown.version}"
    return Reply({"version": shown.version, "text": shown.text}, text)
