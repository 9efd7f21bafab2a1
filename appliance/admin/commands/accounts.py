"""Admins' accounts on this door."""

import click

from appliance.admin.context import LOCAL_ACTOR, Context
from appliance.admin.errors import CommandError
from appliance.admin.paper import ask_new_password, recovery_code_text
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.table import ANY_ADMIN, AUDITOR, OWNER, SOCKET_ONLY, Scope, command
from appliance.store.accounts import Role

_role_argument = click.argument(
    "role", type=click.Choice(list(map(str, Role)), case_sensitive=False)
)


@command("setup-secret", SOCKET_ONLY, Scope.DEVICE, "setup-secret", audited=True)
def setup_secret(context: Context) -> Reply:
    """Make the one-time secret with which the first owner is made."""
    accounts = context.device.accounts
    if accounts.roles():
        return done("This door has an admin already; see 'account list'.", secret=None)
    secret = accounts.renew_paper()
    return done(f"Setup secret: {secret}\nType it at the serial console.", secret=secret)


@command("account list", AUDITOR, Scope.DEVICE, "account list")
def list_(context: Context) -> Reply:
    """List the admins."""
    rows = [{"name": name, "role": role} for name, role in context.device.accounts.roles().items()]
    return listing(rows, ("name", "role"), counted(len(rows), "account"))


@command("account add", OWNER, Scope.DEVICE, "account add kim enroller", audited=True)
@click.argument("name")
@_role_argument
def add(context: Context, name: str, role: str) -> Reply:
    """Add an admin; it asks for their password.

    An enroller looks after people, an auditor reads the log, an owner does everything.
    """
    accounts = context.device.accounts
    first = not accounts.roles()
    name = accounts.add(name, Role(role), ask_new_password(context.front))
    context.record(f"{name} {role}")
    code = accounts.renew_paper() if first else None
    text = f"Added the {role} {name}." + (f"\n{recovery_code_text(code)}" if code else "")
    return done(text, name=name, role=role, recovery_code=code)


@command("account remove", OWNER, Scope.DEVICE, "account remove kim", audited=True)
@click.argument("name")
def remove(context: Context, name: str) -> Reply:
    """Remove an admin, but never the last owner."""
    name = context.device.accounts.known(name)
    context.device.accounts.remove(name)
    context.record(name)
    return done(f"Removed {name}.", name=name)


@command("account role", OWNER, Scope.DEVICE, "account role kim auditor", audited=True)
@click.argument("name")
@_role_argument
def set_role(context: Context, name: str, role: str) -> Reply:
    """Change an admin's role."""
    name = context.device.accounts.known(name)
    context.device.accounts.set_role(name, Role(role))
    context.record(f"{name} {role}")
    return done(f"{name} is now an {role}.", name=name, role=role)


@command(
    "account password",
    ANY_ADMIN,
    Scope.DEVICE,
    "account password",
    "account password kim",
    audited=True,
)
@click.argument("name", required=False)
def password(context: Context, name: str | None) -> Reply:
    """Change your password or, as an owner, another admin's."""
    accounts = context.device.accounts
    if name is None and context.actor == LOCAL_ACTOR:
        raise CommandError("name the account; see 'account list'")
    name = accounts.known(name or context.actor)
    if name != context.actor and context.role is not Role.OWNER:
        raise CommandError("only an owner may change another admin's password")
    _prove_presence(context)
    accounts.set_password(name, ask_new_password(context.front))
    context.record(name)
    return done(f"Changed the password of {name}.", name=name)


@command("account recovery-code", OWNER, Scope.DEVICE, "account recovery-code", audited=True)
def recovery_code(context: Context) -> Reply:
    """Make a new recovery code; the old one stops working."""
    if not context.device.accounts.roles():
        raise CommandError("there is no account to recover yet; run 'setup-secret'")
    _prove_presence(context)
    code = context.device.accounts.renew_paper()
    return done(recovery_code_text(code), recovery_code=code)


def _prove_presence(context: Context) -> None:
    """So that a console left unattended cannot be used to lock its admin out."""
    if context.actor != LOCAL_ACTOR:
        typed = context.front.ask("Your present password: ", secret=True)
        context.device.accounts.log_in(context.actor, typed)
