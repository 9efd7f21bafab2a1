"""On a door that belongs to a site, decides which database a command works on.

Changes go to the site, with the admin's own credential, which is held in memory until they log
out. Without one, reading commands show the door's copy.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from appliance.access.revocation import Loss
from appliance.admin.context import Context
from appliance.admin.errors import CommandError, UsageError
from appliance.admin.reply import Reply, done
from appliance.admin.revoking import revoke_here
from appliance.admin.table import Command, Scope
from appliance.errors import VeingateError
from appliance.site.credential import Credential, Login
from appliance.site.errors import OutdatedError, UnreachableError
from appliance.site.membership import Membership
from appliance.store.errors import UnwritableError

if TYPE_CHECKING:
    from appliance.site.office import Office

LOGIN, USER, OFFICE = "site login", "site user", "site office"
"""Keys of `Context.session`."""

_HERE_ONLY = (
    "That holds at this door only. For every door, run it with 'site login' or --as USER once the "
    "site can be reached, or use 'site revocations --confirm'."
)

Run = Callable[[Context], Reply]


def take_user(words: Sequence[str], context: Context) -> tuple[Sequence[str], Context]:
    """A leading `--as USER` runs one command with that database credential."""
    if not words or words[0] != "--as":
        return words, context
    if context.running is None:
        raise UsageError("with --site, the user is the one in the address; leave out --as")
    if len(words) < 3:
        raise UsageError("Usage: --as USER COMMAND")
    return words[2:], replace(context, session={USER: words[1]})


def route(command: Command, context: Context, parameters: dict[str, Any], run: Run) -> Reply:
    site = context.running.site if context.running else None
    if context.running is None and command.name == "why" and not parameters["door"]:
        raise UsageError("say at which door, with --door")
    if context.running is None and command.name not in ("site upgrade", "site status", "help"):
        context.session[OFFICE].require_present_format()
    if site is None:
        return run(context)
    if command.scope is Scope.DEVICE:
        reply = run(context)
        if command.name == "store reset":
            site.distrust_copy()
        return reply
    if site.credential is None:
        return run(context)
    here_first = {"person suspend": _suspend, "person resume": _resume}.get(command.name)
    if here_first and context.store.people.find(parameters["person_id"]):
        return here_first(command, context, parameters, run)
    if command.revokes:
        return _revoke(command, context, parameters, run)
    # Only the door knows of its own suspensions, and whether it still trusts its copy.
    about_here = command.name == "why" and not parameters["door"]
    if about_here and context.store.people.find(parameters["person_id"]):
        return run(context)
    in_copy = command.scope is Scope.SITE_READ and not command.name.startswith("site ")
    if in_copy and not has_login(context):
        context.front.say("From this door's copy. 'site login' or --as USER shows the whole site.")
        return run(context)
    return _run_at_site(command, context, run)


def membership(context: Context) -> tuple[Membership, Credential]:
    site = context.appliance.site
    if site is None or site.credential is None:
        raise CommandError("this door is in no site; see 'help site'")
    return site, site.credential


def has_login(context: Context) -> bool:
    return LOGIN in context.session or USER in context.session


def ask_login(context: Context, user: str | None) -> Login:
    site, credential = membership(context)
    # Only a warning: an admin may get through where a revoked door does not.
    if site.problem and context.front.interactive:
        context.front.say(f"This door is out of step: {site.problem}")
    user = user or context.front.ask("Your name at the site's database: ").strip()
    password = context.front.ask(f"Database password of {user}: ", secret=True)
    return Login(address=credential.login.address, user=user, password=password)


def own_login(context: Context) -> Login:
    if not has_login(context) and not context.front.interactive:
        raise _needs_site(context)
    return context.session.get(LOGIN) or ask_login(context, context.session.get(USER))


def _needs_site(context: Context) -> CommandError:
    cause = membership(context)[0].problem or "put --as USER before it"
    return CommandError(f"'{context.command}' needs the site: {cause}")


@contextmanager
def at_site(context: Context) -> Iterator[Context]:
    """The context with the site's store and the admin's name and role there."""
    from appliance.site.office import open_office

    with open_office(login := own_login(context), context.device.door, context.front.say) as office:
        context.session[LOGIN] = login
        office.require_present_format()
        yield in_office(context, office)


def in_office(context: Context, office: "Office") -> Context:
    session = context.session | {OFFICE: office}
    return replace(
        context, store=office.store, actor=office.login.user, role=office.role, session=session
    )


def _run_at_site(command: Command, context: Context, run: Run) -> Reply:
    with at_site(context) as there:
        if there.role not in command.roles:
            raise CommandError(f"an {there.role} of the site may not run '{command.name}'")
        reply = run(there)
    site, _ = membership(context)
    if command.scope is Scope.SITE_WRITE and not site.catch_up(say=context.front.say):
        context.front.say("The site has the change, but this door has not fetched it yet.")
    return reply


def _revoke(command: Command, context: Context, parameters: dict[str, Any], run: Run) -> Reply:
    """Take access away at the site or, while that cannot be done, at this door."""
    if membership(context)[0].problem and not has_login(context):
        return revoke_here(command, context, parameters, _needs_site(context), _HERE_ONLY)
    try:
        return _run_at_site(command, replace(context, recorded=[]), run)
    except (UnreachableError, OutdatedError, UnwritableError) as error:
        reply = revoke_here(command, context, parameters, error, _HERE_ONLY)
        return replace(reply, failure=str(error))


def _suspend(command: Command, context: Context, parameters: dict[str, Any], run: Run) -> Reply:
    """Suspend here first: that must not depend on the server, or even wait for it."""
    site, _ = membership(context)
    person = context.store.people.get(parameters["person_id"])
    was_barred = person in site.suspended_here()
    here = revoke_here(command, context, parameters, _needs_site(context), _HERE_ONLY)
    if not (has_login(context) or (context.front.interactive and not site.problem)):
        return here
    try:
        reply = _run_at_site(command, replace(context, recorded=[]), run)
    except VeingateError as error:
        return replace(here, failure=str(error))
    # Once the site's suspension is here, a 'person resume' typed anywhere must work here too.
    if not was_barred and site.catch_up(say=context.front.say):
        with suppress(UnwritableError):
            site.lift_own(context.store.revocations.standing(Loss.SUSPENSION, person.key))
    return reply


def _resume(command: Command, context: Context, parameters: dict[str, Any], run: Run) -> Reply:
    site, store = membership(context)[0], context.store
    person = store.people.get(parameters["person_id"])
    if not any(r.door for r in store.revocations.standing(Loss.SUSPENSION, person.key)):
        return _run_at_site(command, context, run)
    reply = has_login(context) and _run_at_site(command, replace(context, recorded=[]), run)
    with store.database.writing():
        site.lift_own(store.revocations.standing(Loss.SUSPENSION, person.key))
        context.record("at this door", person)
    text = f"This door's own suspension of {person.name} has ended."
    if store.people.get(person.id).suspended:
        text += " The site's goes on; to end it, use 'site login' or --as USER."
    return reply or done(text, id=person.id)
