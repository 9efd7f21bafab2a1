"""The one table of commands, which the serial console and the local socket both serve."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from importlib import import_module

import click

from appliance.admin import commands as command_modules
from appliance.admin.reply import Reply
from appliance.store.accounts import Role

OWNER = frozenset({Role.OWNER})
ENROLLER = OWNER | {Role.ENROLLER}
AUDITOR = OWNER | {Role.AUDITOR}
ANY_ADMIN = ENROLLER | AUDITOR
SOCKET_ONLY: frozenset[Role] = frozenset()

Handler = Callable[..., Reply]

yes_option = click.option("--yes", is_flag=True, help="Go ahead without asking.")


class Scope(Enum):
    DEVICE = auto()
    SITE_READ = auto()
    SITE_WRITE = auto()


@dataclass(frozen=True)
class Command:
    name: str
    parser: click.Command
    """Its help is the handler's docstring."""
    handler: Handler
    roles: frozenset[Role]
    scope: Scope
    examples: tuple[str, ...]
    audited: bool
    talks: bool
    revokes: bool

    @property
    def summary(self) -> str:
        return (self.parser.help or "").partition("\n")[0]


_table: dict[str, Command] = {}


def command(
    name: str,
    roles: frozenset[Role],
    scope: Scope,
    *examples: str,
    audited: bool = False,
    talks: bool = False,
    revokes: bool = False,
) -> Callable[[Handler], Handler]:
    """Register `handler(context, **parameters)`, above its `click.argument`s and `option`s.

    A `SITE_WRITE` handler runs in one transaction with its event, unless it `talks` (asks, or
    moves files) and so must open its own. Such commands and `audited` ones are always logged:
    by the handler's `context.record`, or else by name alone.

    If a command that `revokes` meets a full disk or an absent site, it is run once more. It then
    takes effect if all that it does is to take access away.
    """

    def register(handler: Handler) -> Handler:
        parser = click.command(name, add_help_option=False)(handler)
        logged = audited or scope is Scope.SITE_WRITE
        traits = (logged, talks, revokes)
        _table[name] = Command(name, parser, handler, roles, scope, examples, *traits)
        return handler

    return register


@cache
def commands() -> dict[str, Command]:
    """Every command by name, in alphabetical order."""
    for module in pkgutil.iter_modules(command_modules.__path__):
        import_module(f"{command_modules.__name__}.{module.name}")
    return dict(sorted(_table.items()))
