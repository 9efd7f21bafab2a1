"""Runs one command: finds it, checks the role, parses its words, and logs it."""

import logging
import traceback
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import click

from appliance.admin.context import LOCAL_ACTOR, Context
from appliance.admin.errors import CommandError, HangUpError, UsageError
from appliance.admin.help import command_help, find_command, help_on, unknown_command, usage
from appliance.admin.reply import Reply, done
from appliance.admin.revoking import revoke_here
from appliance.admin.site_routing import route, take_user
from appliance.admin.table import Command, Scope
from appliance.errors import VeingateError
from appliance.store.audit import Entry, Kind
from appliance.store.errors import UnwritableError

MAX_WORDS = 2000

logger = logging.getLogger(__name__)


def run(words: Sequence[str], context: Context) -> Reply:
    """Raises only `VeingateError`, whose message is for the admin, and `HangUpError`."""
    if len(words) > MAX_WORDS:
        raise UsageError(f"a command has at most {MAX_WORDS:,} words")
    if any("\0" in word or word != word.encode(errors="replace").decode() for word in words):
        raise UsageError("a command must be UTF-8 text")
    words, context = take_user(words, context)
    found = find_command(words)
    if found is None:
        if not words or "--help" in words[:2]:
            return help_on([word for word in words[:1] if word != "--help"], context.role)
        raise unknown_command(words)
    command, rest = found
    if "--help" in rest:
        return done(command_help(command))
    context = replace(context, command=command.name, recorded=[], confirmed=set())
    _check_role(command, context)
    parameters = _parse(command, rest)
    try:
        return route(command, context, parameters, lambda there: _call(command, there, parameters))
    except (VeingateError, HangUpError):
        raise
    except OSError as error:
        raise CommandError(f"'{command.name}' failed: {error.strerror or error}") from error
    except Exception as error:
        # The message could hold a name, which must not reach the journal.
        where = "".join(traceback.format_tb(error.__traceback__))
        logger.error("'%s' raised %s\n%s", command.name, type(error).__name__, where)
        raise CommandError(f"'{command.name}' met a bug ({error!r}); please report it") from error


def _call(command: Command, context: Context, parameters: dict[str, Any]) -> Reply:
    whole = command.scope is Scope.SITE_WRITE and not command.talks
    try:
        with context.store.database.writing() if whole else nullcontext():
            reply = command.handler(context, **parameters)
            if command.audited and not context.recorded:
                context.record()
    except VeingateError as error:
        if command.revokes and isinstance(error, UnwritableError) and context.is_on_device:
            with suppress(UnwritableError):
                return revoke_here(command, context, parameters, error)
        # The reason is left out, since it may name a person.
        if command.audited and (whole or not context.recorded):
            context.record("failed")
        raise
    return reply


def _check_role(command: Command, context: Context) -> None:
    if context.role in command.roles or context.actor == LOCAL_ACTOR:
        return
    refusal = Entry(Kind.FAILED, f"{command.name} is not for their role", actor=context.actor)
    context.store.audit.record(refusal)
    if not command.roles:
        raise CommandError(f"'{command.name}' works only through 'veingate admin'")
    raise CommandError(f"an {context.role} may not run '{command.name}'")


def _parse(command: Command, words: Sequence[str]) -> dict[str, Any]:
    try:
        return command.parser.make_context(command.name, list(words)).params
    except click.UsageError as error:
        problem = " ".join(error.format_message().split())
        raise UsageError(f"{problem} Usage: {usage(command)}") from error
