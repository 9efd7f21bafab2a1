"""The installer's command line."""

import argparse
import os
import signal
import sys
from pathlib import Path

from . import InstallError, steps
from .boot import RTC_CHOICES
from .target import Target


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="firmware_cfg/install",
        description="Install veingate from this checkout, or upgrade to it. Safe to run again. "
        "--screen, --rtc and --board-key are remembered.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("--dry-run", action="store_true", help="Show every change and make none.")
    option("--screen", action=argparse.BooleanOptionalAction, help="Run the kiosk screen.")
    option("--rtc", choices=RTC_CHOICES, help="The battery clock that is fitted.")
    option(
        "--board-key",
        action=argparse.BooleanOptionalAction,
        help="Seal the door's keys with the board's own key. It cannot be undone.",
    )
    option("--root", type=Path, default="/", metavar="FOLDER", help="Change a mounted card.")
    option("--uninstall", action="store_true", help="Remove the program; keep data and settings.")
    option("--erase-data", action="store_true", help="With --uninstall: erase those too.")
    return parser


def main() -> None:
    parser = build_parser()
    options = parser.parse_args()
    if options.erase_data and not options.uninstall:
        parser.error("--erase-data goes with --uninstall")
    if not options.dry_run and options.root.exists() and not os.access(options.root, os.W_OK):
        parser.error("run this with sudo")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # End quietly under `| head`.
    # The service's user must be able to read what root writes.
    os.umask(0o022)
    target = Target(options.root, dry_run=options.dry_run)
    try:
        if options.erase_data and not options.dry_run:
            _confirm_erasure()
        if options.uninstall:
            steps.uninstall(target, erase_data=options.erase_data)
        else:
            steps.install(
                target, screen=options.screen, rtc=options.rtc, use_board_key=options.board_key
            )
    except (InstallError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command again to finish.")


def _confirm_erasure() -> None:
    print("This erases every person, hand and event, the key, and the backups on this card.")
    print("Type erase to go on: ", end="", flush=True)
    if sys.stdin.readline().strip() != "erase":
        raise InstallError("nothing was removed")
