"""What only a site has: its doors' roles, its admins, and withdrawals made at its doors."""

import re
from typing import TYPE_CHECKING

import click

from appliance.access.revocation import Loss, Revocation
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.site_routing import LOGIN, OFFICE
from appliance.admin.table import ANY_ADMIN, ENROLLER, OWNER, Scope, command, yes_option
from appliance.admin.views import revocation_rows
from appliance.settings.store import StoreSettings
from appliance.store.accounts import Role, check_password
from appliance.store.fields import checked_label
from appliance.store.retention import erase_expired, trim_events

if TYPE_CHECKING:
    from appliance.site.office import Office

_DAYS = click.IntRange(1, 3650)


def _office(context: Context) -> "Office":
    if OFFICE not in context.session:
        raise CommandError(f"'{context.command}' needs a site and a login there; see 'help site'")
    return context.session[OFFICE]


def _new_password(context: Context, name: str) -> str:
    password = context.front.ask(f"New database password of {name}: ", secret=True)
    check_password(password)
    if context.front.interactive and password != context.front.ask("Once more: ", secret=True):
        raise CommandError("the two passwords differ; nothing was changed")
    return password


@command("site revoke", OWNER, Scope.SITE_WRITE, "site revoke lab", talks=True)
@click.argument("door")
@yes_option
def revoke(context: Context, door: str, yes: bool) -> Reply:
    """Shut a stolen or dead door out of the site, and free its name."""
    office, name = _office(context), checked_label(door, "a door")
    context.confirm(f"The door {name} will let nobody in once it hears of this.", yes)
    revoked = office.shut_out(name)
    with context.store.database.writing():
        context.store.revocations.take([revoked])
        context.record(name)
    return done(f"Revoked {name}. Codes that were open for its people should be issued again.")


@command("site admins", ANY_ADMIN, Scope.SITE_READ, "site admins")
def list_admins(context: Context) -> Reply:
    """List who has a credential for the site's database."""
    return listing(_office(context).admins(), ("name", "role"))


@command("site add-admin", OWNER, Scope.SITE_WRITE, "site add-admin bo enroller", talks=True)
@click.argument("name")
@click.argument("role", type=click.Choice(list(map(str, Role)), case_sensitive=False))
def add_admin(context: Context, name: str, role: str) -> Reply:
    """Give an admin their own credential for the site's database. Asks for its password."""
    office, name = _office(context), name.lower()
    if not re.fullmatch(r"[a-z][a-z0-9._-]{0,39}", name):
        raise CommandError("a database name has up to 40 of a-z, 0-9 and . _ -, a letter first")
    password = _new_password(context, name)
    with context.store.database.writing():
        office.add_admin(name, Role(role), password)
        context.record(f"{name} {role}")
    return done(f"{name} is an {role} of the site.")


@command("site remove-admin", OWNER, Scope.SITE_WRITE, "site remove-admin bo")
@click.argument("name")
def remove_admin(context: Context, name: str) -> Reply:
    """End an admin's sessions and delete their credential."""
    _office(context).remove_admin(name.lower())
    context.record(name.lower())
    return done(f"{name} is no longer an admin of the site.")


@command("site password", ANY_ADMIN, Scope.SITE_WRITE, "site password", talks=True)
def change_password(context: Context) -> Reply:
    """Change your own password for the site's database."""
    office = _office(context)
    password = _new_password(context, context.actor)
    with context.store.database.writing():
        office.set_password(password)
        context.record()
    again = " Use 'site login' again." if LOGIN in context.session else ""
    return done(f"Changed the database password of {context.actor}.{again}")


@command("site tidy", OWNER, Scope.SITE_WRITE, "site tidy --event-days 90", talks=True)
@click.option("--event-days", "event_keep_days", type=_DAYS, help="Delete older events.")
@click.option(
    "--visitor-days", "visitor_keep_days", type=_DAYS, help="Erase visitors this long after."
)
@click.option(
    "--expired-days",
    "expired_keep_days",
    type=_DAYS,
    help="Erase people this long after their last day.",
)
def tidy(context: Context, **days: int | None) -> Reply:
    """Apply the retention limits to the site; no door may. Run it daily.

    A limit that is not given is that of this door's settings, or else the default.
    """
    settings = context.running.store.settings if context.running else StoreSettings()
    settings = settings.model_copy(update={name: days[name] for name in days if days[name]})
    now_s = _office(context).witnessed_time_s()
    events = trim_events(context.store, settings, lambda age_s: now_s - age_s)
    with context.store.database.writing():
        people = erase_expired(context.store, settings, lambda age_s: now_s - age_s)
        outcome = f"{counted(people, 'person', 'people')} and {counted(events, 'event')}"
        context.record(outcome)
    return done(f"Erased {outcome}.", people=people, events=events)


@command("site withdrawals", ENROLLER, Scope.SITE_WRITE, "site withdrawals --confirm")
@click.option("--confirm", is_flag=True, help="Erase these people's hands at every door.")
@click.option("--door", help="Only those made at this door.")
def withdrawals(context: Context, confirm: bool, door: str | None) -> Reply:
    """List who has withdrawn their hand data at a kiosk.

    The door erased its own copy at once. The others wait for an admin, so that one stolen door
    cannot wipe every hand of the site.
    """
    return _confirm(context, _waiting(context, door, Loss.WITHDRAWAL), confirm, Loss.WITHDRAWAL)


@command("site revocations", OWNER, Scope.SITE_WRITE, "site revocations --door lab --confirm")
@click.option("--confirm", is_flag=True, help="Make them hold at every door.")
@click.option("--door", help="Only those made at this door.")
@click.option("--dismiss", is_flag=True, help="Drop those of a door that was revoked or has left.")
def list_revocations(context: Context, confirm: bool, dismiss: bool, door: str | None) -> Reply:
    """List the access that was taken away at one door, without the site.

    It holds at that door. The others wait for an owner, so that one stolen door cannot shut
    everyone out of the site. Those of a door that is no member are confirmed only with --door.
    """
    waiting, members = _waiting(context, door), _office(context).member_doors()
    if dismiss:
        if confirm or not door or checked_label(door, "a door") in members:
            raise CommandError(
                "--dismiss goes with --door and a door that is no member; "
                "at a member, use 'revocation undo'"
            )
        context.store.revocations.lift_exactly(waiting)
        context.record(f"dismissed {len(waiting)} of {door}")
        return done(f"Dismissed {counted(len(waiting), 'revocation')}.", dismissed=len(waiting))
    if confirm and not door:
        waiting = [revocation for revocation in waiting if revocation.door in members]
    return _confirm(context, waiting, confirm)


def _waiting(context: Context, door: str | None, kind: Loss | None = None) -> list[Revocation]:
    return _office(context).unconfirmed(door and checked_label(door, "a door"), kind)


def _confirm(
    context: Context, waiting: list[Revocation], confirm: bool, kind: Loss | None = None
) -> Reply:
    rows = revocation_rows(context.store, waiting)
    columns = ("id", "name", "door") if kind else ("kind", "id", "name", "what", "door")
    shown = [{column: row[column] for column in columns} for row in rows]
    count = counted(len(waiting), str(kind or "revocation"))
    if not confirm:
        context.record("listed")
        return listing(shown, columns, f"{count}; --confirm makes them hold at every door.")
    for revocation in waiting:
        context.record(
            f"confirmed {revocation.kind}", context.store.people.by_key(revocation.subject)
        )
    context.store.revocations.take(waiting)
    context.store.revocations.lift_exactly(waiting)
    return listing(shown, columns, f"Confirmed {count} for every door.")
