"""Visitors: a PIN that is limited in time and in uses."""

import click

from appliance.admin.commands.people import group_option, typed_details
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.table import ANY_ADMIN, ENROLLER, Scope, command
from appliance.admin.times import parse_duration_s, parse_moment, spell_time
from appliance.admin.views import person_row, visit_row
from appliance.store.hashing import random_digits
from appliance.store.models import people
from appliance.store.people import new_person
from appliance.store.pins import MIN_PIN_DIGITS, hash_pin


@command(
    "visitor add",
    ENROLLER,
    Scope.SITE_WRITE,
    "visitor add Grace Hopper --for 4h --uses 2",
    'visitor add Plumber --from "tomorrow 08:00" --for 3h',
)
@click.argument("name", nargs=-1, required=True)
@click.option("--for", "duration", default="8h", show_default=True, help="How long the PIN works.")
@click.option("--from", "start", metavar="TIME", help="When it starts, if not now.")
@click.option(
    "--uses",
    type=click.IntRange(1, 10_000),
    default=1,
    show_default=True,
    help="How often it opens.",
)
@group_option
def add(
    context: Context,
    name: tuple[str, ...],
    duration: str,
    start: str | None,
    uses: int,
    groups: tuple[str, ...],
) -> Reply:
    """Give a visitor a keypad number and a PIN.

    The rules of their groups apply as well.
    """
    store = context.store
    if doubt := store.clock.doubt():
        raise CommandError(f"a visit needs a trusted clock, but {doubt}; run 'time set'")
    now = store.local_time()
    starts_at = int((parse_moment(start, now) if start else now).timestamp())
    ends_at = starts_at + parse_duration_s(duration)
    if ends_at <= now.timestamp():
        raise CommandError(f"that visit ended at {spell_time(ends_at, now.tzinfo)}")
    visit = {"visit_starts_at": starts_at, "visit_ends_at": ends_at, "uses_left": uses}
    fields = typed_details(store, groups) | visit
    while store.people.find(visitor_id := f"visitor-{random_digits(6)}"):
        pass
    visitor = store.people.add(new_person(visitor_id, " ".join(name), **fields))
    pin = random_digits(MIN_PIN_DIGITS)
    store.pins.store_hash(visitor, hash_pin(pin))
    span = f"from {spell_time(starts_at, now.tzinfo)} to {spell_time(ends_at, now.tzinfo)}"
    context.record(f"{counted(uses, 'use')} {span}", visitor)
    return done(
        f"{visitor.name} ({visitor.id}) has the keypad number {visitor.number} and the PIN {pin}.\n"
        f"It is good for {counted(uses, 'entry', 'entries')}, {span}.",
        id=visitor.id,
        number=visitor.number,
        pin=pin,
        **visit_row(visitor, now.tzinfo),
    )


@command("visitor list", ANY_ADMIN, Scope.SITE_READ, "visitor list")
def list_(context: Context) -> Reply:
    """List visitors; 'person suspend' ends a visit early."""
    now = context.store.local_time()
    visitors = context.store.people.where(people.c.visit_ends_at.is_not(None))
    rows = [person_row(visitor, now) | visit_row(visitor, now.tzinfo) for visitor in visitors]
    columns = ("id", "name", "visit_ends", "uses_left", "state")
    return listing(rows, columns, counted(len(rows), "visitor"))
