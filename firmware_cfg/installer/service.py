"""Starting and stopping the units of a running system."""

import time

from . import InstallError, layout
from .target import Target

SERVING_WITHIN_S = 90
POLL_S = 0.5
ASK_STATUS = ("systemctl", "show", "--property=StatusText", "--value", layout.DOOR_UNIT)
ASK_SECRET = ("/usr/local/bin/veingate", "admin", "--state", layout.STATE, "setup-secret")
ASK_STORE = ("/usr/local/bin/veingate", "admin", "--state", layout.STATE, "group", "list")
NOT_STARTED = "the door did not start; see journalctl -u veingate"


def start(target: Target, *, screen: bool, restart: bool) -> None:
    verb = "restart" if restart else "start"
    target.run("systemd-tmpfiles", "--create", layout.TMPFILES)
    target.run("systemctl", "daemon-reload")
    try:
        target.run("systemctl", verb, layout.DOOR_UNIT)
    except InstallError:
        raise InstallError(NOT_STARTED) from None
    if not target.dry_run:
        _wait_until_serving(target)
    if screen:
        target.run("systemctl", "--no-block", verb, layout.SCREEN_UNIT)


def stop(target: Target, *units: str) -> None:
    if installed := [unit for unit in units if target.get(f"{layout.UNITS}/{unit}")]:
        target.run("systemctl", "stop", *installed)


def store_works(target: Target) -> bool:
    return not target.dry_run and not target.execute(ASK_STORE, capture=True).returncode


def downgrade(target: Target, to: str) -> None:
    """Run while the newer release is still the current one."""
    stop(target, layout.DOOR_UNIT)
    as_the_door = ("runuser", "--user", "veingate", "--", "/usr/local/bin/veingate")
    target.run(*as_the_door, "downgrade", "--settings", layout.SETTINGS, to)


def show_first_admin_secret(target: Target) -> None:
    """The daemon makes one only while there is no admin, and otherwise says so."""
    answer = target.execute(ASK_SECRET, capture=True)
    print((answer.stdout + answer.stderr).strip())


def _wait_until_serving(target: Target) -> None:
    """The unit is also ready when only the exit button works, which is not enough here."""
    deadline_s = time.monotonic() + SERVING_WITHIN_S
    while target.execute(ASK_STATUS, capture=True).stdout.strip() != "Serving":
        if time.monotonic() > deadline_s:
            raise InstallError(NOT_STARTED)
        time.sleep(POLL_S)
