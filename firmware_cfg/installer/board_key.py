"""The board's own key, with which the door seals its keys. Making it cannot be undone."""

import sys

from . import InstallError, layout, release
from .target import Target

PACKAGE = "rpifwcrypto"
DECLINED = f"{layout.SETTINGS_FOLDER}/no-board-key"
_KEY = ("--key-id", "1")
HAS_KEY = ("rpi-fw-crypto", "pubkey", *_KEY)
MAKE_KEY = ("rpi-fw-crypto", "genkey", *_KEY, "--alg", "ec")
QUESTION = """\
The door can seal its keys with a secret of this board, so that the SD card alone gives no hand
away. If the board has no such key yet, one is written to its one-time memory, which cannot be
undone. On another board, the recovery secret opens the keys.
Use the board's key? [Y/n] """


def choose(target: Target, wanted: bool | None) -> bool | None:
    """Ask once. None means that nobody could be asked, so the question stays open."""
    if target.get(f"{layout.UNITS}/{layout.BOARD_UNIT}") or _keys_are_sealed(target):
        if wanted is False:
            raise InstallError("the door's keys are sealed with the board's key, and stay so")
        return True
    if wanted and not target.running:
        raise InstallError("--board-key needs the door's own board; run the installer there")
    if wanted is not None:
        return wanted
    if target.get(DECLINED) is not None:
        return False
    if target.dry_run or not (target.running and sys.stdin.isatty()):
        return None
    while True:
        print(QUESTION, end="", flush=True)
        if not (answer := sys.stdin.readline()):
            return None
        if (word := answer.strip().lower()) in ("", "y", "yes", "n", "no"):
            return not word.startswith("n")


def prepare(target: Target, chosen: bool | None) -> None:
    """A key that the board has already is used as it is."""
    if chosen is not None:
        target.put(DECLINED, None if chosen else "")
    if not chosen:
        return
    try:
        release.install_packages(target, (PACKAGE,))
        if target.running and (target.dry_run or target.execute(HAS_KEY, capture=True).returncode):
            target.run(*MAKE_KEY)
    except InstallError as error:
        raise InstallError(
            f"{error}. The board's key needs a Pi 4 or 5 with recent firmware: "
            "run 'sudo apt full-upgrade' and reboot, or use --no-board-key"
        ) from None


def _keys_are_sealed(target: Target) -> bool:
    """As an uninstall that kept the data leaves them."""
    try:
        keys = target.get(f"{layout.STATE}/keys.json")
    except PermissionError:
        return False
    return isinstance(keys, str) and '"board"' in keys
