"""`veingate downgrade`."""

import os
from pathlib import Path

import click

from appliance.admin.client import UnreachableError, request
from appliance.admin.wire import SOCKET_NAME
from appliance.cli.run import settings_option
from appliance.errors import VeingateError
from appliance.settings.file import load_settings
from appliance.store.going_back import go_back


@click.command("downgrade")
@settings_option
@click.argument("to", metavar="FORMAT")
def command(settings_file: Path, to: str) -> None:
    """Bring the state folder back to FORMAT, so that an earlier release can open it.

    Stop the door first, and run this as the folder's owner. People, hands and the log all stay.
    """
    settings = load_settings(settings_file)
    state = settings.state_dir
    if state.stat().st_uid != os.geteuid():
        raise VeingateError(f"run this as {state.owner()}, who owns {state}")
    if _is_running(state):
        raise VeingateError("the door is running; stop it first")
    # The link to the daemon's socket shows where it keeps what a read-only disk could not take.
    runtime = (state / SOCKET_NAME).resolve().parent
    changed = go_back(state, settings.store, runtime if runtime != state.resolve() else None, to)
    click.echo(f"The state folder {'now has' if changed else 'already suits'} format {to}.")


def _is_running(state: Path) -> bool:
    try:
        request(state, ["help"])
    except UnreachableError:
        return False
    return True
