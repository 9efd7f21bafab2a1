"""Making, joining, leaving and upgrading a site. The database driver is imported only when used."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import click

from appliance.admin.context import LOCAL_ACTOR, Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, counted, done
from appliance.admin.site_routing import (
    LOGIN,
    OFFICE,
    USER,
    ask_login,
    at_site,
    membership,
    own_login,
)
from appliance.admin.table import ANY_ADMIN, OWNER, Scope, command, yes_option
from appliance.admin.views import revocation_rows
from appliance.site.credential import EXAMPLE_URL, Login
from appliance.site.errors import OUTDATED, SiteError
from appliance.site.membership import Membership
from appliance.site.revocations import OWN
from appliance.store.accounts import Role
from appliance.store.migrate import SCHEMA_VERSION
from appliance.store.revocations.record import STANDS

MAX_CA_BYTES = 2**20
FIRST_SYNC_S = 600
MAX_NAMED = 20


def _address_options(handler: Callable[..., Any]) -> Callable[..., Any]:
    name = click.option("--name", help="This door's name in the site, if not its present one.")
    authority = click.option(
        "--ca",
        metavar="FILE",
        help="The certificate that signed the server's, if the system does not trust it already.",
    )
    return click.argument("url")(name(authority(handler)))


@command("site init", OWNER, Scope.DEVICE, f"site init {EXAMPLE_URL} --ca root.crt", audited=True)
@_address_options
def init(context: Context, url: str, name: str | None, ca: str | None) -> Reply:
    """Make a site from this door, with all its people, hands, rules and events.

    URL names an empty PostgreSQL database and its owner, whose password is asked for and not kept.
    """
    login = _first_login(context, url, ca)
    from appliance.site.founding import found

    store, progress = context.device, context.progress("rows sent")
    secret = found(store, login, name or store.door, context.front.say, progress)
    return done(
        f"{_first_sync(context)}\nRetention limits now apply only when 'site tidy' is run.\n"
        f"The site secret, which each further door needs: {secret}",
        secret=secret,
    )


@command("site join", OWNER, Scope.DEVICE, f"site join {EXAMPLE_URL} --name lab", audited=True)
@_address_options
@click.option("--replace", is_flag=True, help="Drop this door's people who are not in the site.")
def join(context: Context, url: str, name: str | None, ca: str | None, replace: bool) -> Reply:
    """Make this door one of a site's. The site's people and rules replace its own.

    Asks for the database password of the site's owner named in URL, and for the site secret.
    """
    login = _first_login(context, url, ca)
    from appliance.site import founding

    secret = context.front.ask("Site secret: ", secret=True)
    store, say, progress = context.device, context.front.say, context.progress("events sent")
    founding.join(store, login, name or store.door, secret, say, progress, replace=replace)
    return done(f"{_first_sync(context)}{_held_here(context)}")


@command("site leave", OWNER, Scope.DEVICE, "site leave --erase", audited=True)
@click.option("--erase", is_flag=True, help="Also drop the site's people from this door.")
@click.option("--force", is_flag=True, help="Leave even if the site cannot be told.")
@yes_option
def leave(context: Context, erase: bool, force: bool, yes: bool) -> Reply:
    """Send the site what is left, give up this door's role, and go on as a single door."""
    site, _ = membership(context)
    fate = "are dropped from it" if erase else "stay on it, out of the site's reach"
    context.confirm(f"This door leaves the site, and its people {fate}.", yes)
    context.record()
    text = "This door is on its own."
    try:
        _say_goodbye(context)
    except SiteError as error:
        if not force:
            raise CommandError(f"{error}; --force leaves without telling the site") from error
        text += f" The site was not told: run 'site revoke {context.device.door}' there."
    site.forget_site(drop_people=erase)
    context.session.pop(LOGIN, None)
    return done(text)


@command("site upgrade", OWNER, Scope.DEVICE, "--as alice site upgrade", audited=True)
def upgrade(context: Context) -> Reply:
    """Bring the site's database to this release, all or nothing.

    Only the database's owner, who ran 'site init', can. Doors of the release before go on
    working, so upgrade them one at a time.
    """
    from appliance.site.schema import upgrade_site

    if context.running is None:
        before = upgrade_site(context.session[OFFICE])
    else:
        from appliance.site.office import open_office

        with open_office(own_login(context), context.device.door, context.front.say) as office:
            before = upgrade_site(office)
        membership(context)[0].catch_up(say=context.front.say)
    text = f"The site had format {before}, and has format {SCHEMA_VERSION} with today's grants."
    return done(text, format=SCHEMA_VERSION)


@command("site login", ANY_ADMIN, Scope.DEVICE, "site login alice")
@click.argument("user", required=False)
def log_in(context: Context, user: str | None) -> Reply:
    """Work on the whole site until you log out of the console.

    USER is your own name at the site's database. Its password is kept only in memory. For a single
    command, as with `veingate admin`, put `--as USER` before the command.
    """
    context.session[LOGIN] = ask_login(context, user or context.session.get(USER))
    try:
        with at_site(context) as there:
            text = f"You are {there.actor}, an {there.role} of the site."
    except SiteError:
        del context.session[LOGIN]
        raise
    if context.actor == LOCAL_ACTOR:
        text += f" 'veingate admin' keeps no login: put --as {there.actor} before each command."
    return done(text, role=there.role)


@command("site logout", ANY_ADMIN, Scope.DEVICE, "site logout")
def log_out(context: Context) -> Reply:
    """Go back to this door's own copy."""
    context.session.pop(LOGIN, None)
    return done("Commands now show this door's copy.")


@command("site secret", OWNER, Scope.DEVICE, "--as alice site secret", audited=True)
def show_secret(context: Context) -> Reply:
    """Show the site secret to an owner of both this door and the site."""
    with at_site(context) as there:
        if there.role is not Role.OWNER:
            raise CommandError(f"an {there.role} of the site may not see its secret")
    context.record(f"as {there.actor}")
    secret = membership(context)[1].secret
    return Reply({"secret": secret}, secret)


def _own(context: Context) -> Membership:
    if context.appliance.site is None:
        raise CommandError(f"'{context.command}' works only in the daemon")
    return context.appliance.site


def _first_login(context: Context, url: str, ca: str | None) -> Login:
    if credential := _own(context).credential:
        raise CommandError(f"this door is in the site {credential.login.address} already")
    from appliance.site.server import parse_login

    login = parse_login(url, "", None)
    if ca:
        context.front.receive_file(ca, certificate := BytesIO(), MAX_CA_BYTES)
        login = parse_login(url, "", certificate.getvalue())
    password = context.front.ask(f"Database password of {login.user}: ", secret=True)
    return login.model_copy(update={"password": password})


def _first_sync(context: Context) -> str:
    _own(context).restart()
    site, credential = membership(context)
    text = f"This door is {context.device.door} in the site {credential.login.address}"
    if not site.catch_up(FIRST_SYNC_S, context.front.say):
        return f"{text}, but is not in step yet: {site.problem}."
    return f"{text}, and holds {counted(context.device.people.count(), 'person', 'people')}."


def _held_here(context: Context) -> str:
    store = context.device
    rows = revocation_rows(store, store.revocations.where(STANDS, OWN))
    if not rows:
        return ""
    named = [f"{row['id'] or row['what'] or row['key']} ({row['kind']})" for row in rows]
    shown = ", ".join(named[:MAX_NAMED]) + " and more" * (len(named) > MAX_NAMED)
    return (
        f"\nTaken away at this door alone, and still in force: {shown}."
        " 'revocation undo' gives back what the site holds; a hand or PIN that was enrolled"
        " outside the site must be enrolled again."
    )


def _say_goodbye(context: Context) -> None:
    site, credential = membership(context)
    say, progress, before = context.front.say, context.progress("events sent"), 0
    while (in_step := site.catch_up(FIRST_SYNC_S, say)) and site.sync and site.sync.backlog:
        if site.sync.outdated:
            raise SiteError(OUTDATED)
        left = site.sync.backlog
        progress(max(0, before - left))
        before = left
    if not in_step:
        raise SiteError(site.problem or "the site does not answer")
    from appliance.site.server import connect, explained

    with site.saying_goodbye(), explained(), connect(credential.login) as connection:
        connection.execute("SELECT door.leave()")
