"""The record of access that was taken away."""

import click

from appliance.access.revocation import Loss
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.site_routing import membership
from appliance.admin.table import AUDITOR, OWNER, Scope, command
from appliance.admin.views import revocation_rows
from appliance.store.models import revocations
from appliance.store.revocations.naming import named
from appliance.store.revocations.record import STANDS
from appliance.store.secrets import SITE

MAX_SHOWN = 10_000
_COLUMNS = ("key", "kind", "id", "what", "door")


@command("revocation list", AUDITOR, Scope.SITE_READ, "revocation list", "revocation list 1001")
@click.argument("name", required=False)
@click.option(
    "--last", "-n", type=click.IntRange(1, MAX_SHOWN), default=50, help="How many; 50 unless told."
)
def list_(context: Context, name: str | None, last: int) -> Reply:
    """List the access that was taken away, which no restore gives back.

    NAME is a person's ID, a group or a rule.
    """
    store = context.store
    if name:
        found = named(store, name)
    else:
        listed = revocations.c.kind != str(Loss.UNLISTED)
        waiting = store.revocations.waiting.values()
        found = [*store.revocations.newest(last, STANDS, listed), *waiting]
    shown = [r for r in found if r.kind is not Loss.UNLISTED and not r.lifted][-last:]
    return listing(revocation_rows(store, shown), _COLUMNS, counted(len(shown), "revocation"))


@command("revocation undo", OWNER, Scope.DEVICE, "revocation undo 1001:pin", audited=True)
@click.argument("name", metavar="NAME[:KIND]")
def undo(context: Context, name: str) -> Reply:
    """In a site, give back what was taken away at this door alone.

    NAME is a person's ID, a group, a rule, or a key from 'revocation list'.
    """
    store = context.device
    if not store.secrets.has(SITE):
        raise CommandError("on a single door, 'backup restore --give-back NAME' undoes a mistake")
    site, _ = membership(context)
    with store.database.writing():
        if not (lifted := site.lift_own(named(store, name))):
            raise CommandError(
                f"nothing was taken from {name!r} at this door alone; "
                "an erased person has no ID here, so use the key from 'revocation list'"
            )
        context.record(", ".join(sorted({revocation.kind for revocation in lifted})))
    fetched = site.catch_up(say=context.front.say)
    later = "" if fetched else " What they took comes back once the site can be reached."
    return done(f"Lifted {counted(len(lifted), 'revocation')}.{later}", lifted=len(lifted))
