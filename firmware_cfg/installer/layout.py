"""What goes where, and the record of it that lets an upgrade or an uninstall take it back."""

import json
import tomllib
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from . import InstallError, shipped
from .release import CURRENT
from .target import Content, Link, Target

HOME = "/opt/veingate"
RECORD = f"{HOME}/installed.json"
RECORD_FORMAT = 1
SETTINGS_FOLDER = "/etc/veingate"
SETTINGS = f"{SETTINGS_FOLDER}/settings.toml"
STATE = "/var/lib/veingate"
RUNTIME = "/run/veingate"
SCREEN_FOLDER = "/etc/veingate-kiosk"
UNITS = "/etc/systemd/system"
SYSUSERS = "/etc/sysusers.d/veingate.conf"
TMPFILES = "/etc/tmpfiles.d/veingate.conf"
DOOR_UNIT = "veingate.service"
SCREEN_UNIT = "veingate-kiosk.service"
TIME_SOCKET = "veingate-time.socket"
BOARD_UNIT = "veingate-board.service"
MASKED = Link("/dev/null")

DOOR_FILES = {
    f"{UNITS}/{DOOR_UNIT}": f"systemd/{DOOR_UNIT}",
    f"{UNITS}/{TIME_SOCKET}": f"systemd/{TIME_SOCKET}",
    f"{UNITS}/veingate-time@.service": "systemd/veingate-time@.service",
    "/etc/systemd/system.conf.d/60-veingate.conf": "firmware_cfg/etc/system.conf",
    "/etc/sysctl.d/90-veingate.conf": "firmware_cfg/etc/sysctl.conf",
    "/etc/udev/rules.d/90-veingate.rules": "firmware_cfg/etc/udev.rules",
    SYSUSERS: "firmware_cfg/etc/sysusers.conf",
    TMPFILES: "firmware_cfg/etc/tmpfiles.conf",
}
DOOR_MASKS = ("serial-getty@ttyAMA0.service", "hciuart.service", "ctrl-alt-del.target")
SCREEN_FILES = {
    f"{UNITS}/{SCREEN_UNIT}": f"systemd/{SCREEN_UNIT}",
    f"{SCREEN_FOLDER}/policies/veingate.json": "firmware_cfg/screen/policy.json",
    f"{SCREEN_FOLDER}/xkb/rules/veingate": "firmware_cfg/screen/keymap.rules",
    f"{SCREEN_FOLDER}/xkb/symbols/veingate": "firmware_cfg/screen/keymap.symbols",
}
# Otherwise the street side gets a login prompt whenever the browser is down.
SCREEN_MASKS = ("getty@tty1.service", "autovt@.service")
BOARD_FILES = {
    f"{UNITS}/{BOARD_UNIT}": f"systemd/{BOARD_UNIT}",
    f"{HOME}/board-label": "firmware_cfg/etc/board-label.txt",
}
BOARD_LINK = f"{UNITS}/{DOOR_UNIT}.wants/{BOARD_UNIT}"
BOARD_PATHS = {*BOARD_FILES, BOARD_LINK}
# A change to anything else takes a reboot.
IN_FORCE_AT_ONCE = {CURRENT, f"{UNITS}/{DOOR_UNIT}", f"{UNITS}/{SCREEN_UNIT}", *BOARD_PATHS}


@dataclass
class Record:
    screen: bool = False
    rtc: str = "none"
    paths: list[str] = field(default_factory=list)
    """What the installer made, and so may remove."""
    cmdline_added: list[str] = field(default_factory=list)
    cmdline_removed: list[str] = field(default_factory=list)
    started: str = ""
    """A digest of the files and settings with which the installer last started the door."""

    def to_text(self) -> str:
        return json.dumps({"format": RECORD_FORMAT} | asdict(self), indent=2) + "\n"


def read_record(target: Target) -> Record:
    if target.get(RECORD) is None:
        return Record()
    try:
        fields = json.loads(target.text(RECORD))
        if fields.pop("format") == RECORD_FORMAT:
            return Record(**fields)
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InstallError(f"{RECORD} is damaged or is from a newer installer")


def wanted_files(release: str, *, screen: bool, board_key: bool) -> dict[str, Content]:
    sources = DOOR_FILES | SCREEN_FILES if screen else DOOR_FILES
    files: dict[str, Content] = {path: shipped(name) for path, name in sources.items()}
    for unit in DOOR_MASKS + SCREEN_MASKS if screen else DOOR_MASKS:
        files[f"{UNITS}/{unit}"] = MASKED
    if board_key:
        files |= {path: shipped(name) for path, name in BOARD_FILES.items()}
        files[BOARD_LINK] = Link(f"../{BOARD_UNIT}")
    files[CURRENT] = Link(f"releases/{release}")
    files["/usr/local/bin/veingate"] = Link(f"{CURRENT}/bin/veingate")
    for unit in (DOOR_UNIT, SCREEN_UNIT) if screen else (DOOR_UNIT,):
        files[f"{UNITS}/multi-user.target.wants/{unit}"] = Link(f"../{unit}")
    return files


def output_pins(settings: str) -> list[int]:
    """The outputs that these settings use. The shipped settings name every default."""
    pins = tomllib.loads(shipped("firmware_cfg/settings.toml"))["pins"]
    try:
        chosen = tomllib.loads(settings.removeprefix("\ufeff")).get("pins")
    except (ValueError, RecursionError) as error:
        raise InstallError(f"{SETTINGS}: not valid TOML: {error}") from None
    # The release's own check explains any other mistake, before a boot file is written.
    if isinstance(chosen, dict):
        pins |= chosen
    numbers = []
    for pin in pins.values():
        # Like the daemon, take "21" and 21.0 for 21. Inputs are tables.
        with suppress(TypeError, ValueError, OverflowError):
            numbers.append(int(float(pin)))
    return numbers
