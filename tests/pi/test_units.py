"""The installed units and configuration, read by the programs that will read them on a Pi."""

import configparser
import os
import shutil
import stat
import subprocess

import pytest

from appliance.hardware.time_helper import SOCKET_VARIABLE
from appliance.settings.file import Settings, load_settings
from firmware_cfg.installer import CHECKOUT, layout
from firmware_cfg.installer.steps import install
from hw_sim import unit as simulated
from tests.pi.card import BootedCard, make_card

UNITS = sorted(path.name for path in (CHECKOUT / "systemd").iterdir())
SERVICES = [name for name in UNITS if name.endswith(".service")]
MAX_EXPOSURE = 2.5
PROGRAMS = (
    "/opt/veingate/current/bin/veingate",
    "/opt/veingate/current/bin/python",
    "/usr/bin/cage",
    "/usr/bin/rpi-fw-crypto",
    "/usr/bin/test",
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    target = BootedCard(make_card(tmp_path_factory.mktemp("units"), "bookworm"))
    install(target, screen=True, use_board_key=True)
    for program in PROGRAMS:
        target.put(program, "")
        target.path(program).chmod(0o755)
    for name in ("sysinit", "basic", "sockets", "multi-user"):
        target.put(f"/usr/lib/systemd/system/{name}.target", "[Unit]\nDefaultDependencies=no\n")
    return target.root


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], capture_output=True, text=True)


def verify(root, unit):
    return run("systemd-analyze", "verify", "--recursive-errors=no", f"--root={root}", unit)


def unit_section(name, section):
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(CHECKOUT / "systemd" / name)
    return unit[section]


@pytest.mark.parametrize("unit", UNITS)
def test_systemd_accepts_the_unit(root, unit):
    result = verify(root, unit)
    assert (result.returncode, result.stderr) == (0, "")


def test_verify_would_notice_a_misspelt_key(root):
    good = root / layout.UNITS.lstrip("/") / layout.DOOR_UNIT
    good.with_name("bad.service").write_text(good.read_text().replace("WatchdogSec", "WatchdogS"))
    assert verify(root, "bad.service").returncode


@pytest.mark.parametrize("unit", SERVICES)
def test_exposure_is_low(unit):
    threshold = f"--threshold={MAX_EXPOSURE * 10:.0f}"
    result = run(
        "systemd-analyze", "security", "--offline=true", threshold, CHECKOUT / "systemd" / unit
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_simulator_plays_the_unit_that_ships():
    service = unit_section(layout.DOOR_UNIT, "Service")
    assert float(service["WatchdogSec"]) == simulated.WATCHDOG_S
    assert float(service["TimeoutStopSec"]) == simulated.STOP_TIMEOUT_S
    assert (service["Type"], service["LimitCORE"]) == ("notify", "0")
    assert service["RuntimeDirectoryPreserve"] == "yes"
    assert service["ExecStopPost"] == service["ExecStart"].replace(" run ", " safe-state ")


def test_the_door_waits_for_its_devices_but_starts_without_them():
    assert "systemd-udev-trigger.service" in (CHECKOUT / "systemd" / layout.DOOR_UNIT).read_text()
    wait = unit_section(layout.DOOR_UNIT, "Service")["ExecStartPre"]
    assert wait.startswith("-/usr/bin/udevadm settle --timeout=")


def test_the_daemon_is_told_where_the_clock_helper_listens():
    address = unit_section(layout.TIME_SOCKET, "Socket")["ListenStream"]
    environment = unit_section(layout.DOOR_UNIT, "Service")["Environment"]
    assert f"{SOCKET_VARIABLE}={address}" in environment.split()


def test_the_shipped_settings_fit_the_units(root):
    settings = load_settings(root / layout.SETTINGS.lstrip("/"))
    launcher = settings.kiosk.url_file.with_name("kiosk.html")

    assert str(settings.state_dir) == layout.STATE
    assert settings.pins == Settings().pins
    assert unit_section(layout.SCREEN_UNIT, "Service")["ExecStart"].endswith(f"file://{launcher}")
    assert str(launcher.parent) in unit_section(layout.DOOR_UNIT, "Service")["ReadWritePaths"]
    board = unit_section(layout.BOARD_UNIT, "Service")["ExecStart"].split()
    assert board[-2:] == ["--out", str(settings.store.board_secret_file)]
    assert (root / board[-3].lstrip("/")).read_text() == "veingate key file 1\n"
    rules = (CHECKOUT / "firmware_cfg/etc/udev.rules").read_text()
    assert f'SYMLINK+="{settings.console.port.name}"' in rules


def test_only_the_screen_can_read_the_pages_secret(root):
    if os.geteuid() != 0:
        pytest.skip("making files for other users takes root")
    assert run("systemd-sysusers", f"--root={root}").returncode == 0
    assert run("systemd-tmpfiles", f"--root={root}", "--create").returncode == 0

    groups = [line.split(":") for line in (root / "etc/group").read_text().splitlines()]
    names = {int(group[2]): group[0] for group in groups}
    page, settings = (root / "run/veingate-page").stat(), (root / "etc/veingate").stat()
    assert (names[page.st_gid], stat.filemode(page.st_mode)) == ("veingate-kiosk", "drwxr-s---")
    assert (names[settings.st_gid], stat.filemode(settings.st_mode)) == ("veingate", "drwxr-x---")


def test_the_screens_keymap_has_digits_and_no_modifier(root):
    keymap = run(
        "xkbcli",
        "compile-keymap",
        *("--include", root / "etc/veingate-kiosk/xkb", "--include-defaults"),
        *("--rules", "veingate"),
    ).stdout
    symbols = "".join(keymap.partition("xkb_symbols")[2].split())

    assert "key<KP7>{[7]};" in symbols
    assert "key<RTRN>{[Return]};" in symbols
    assert not [word for word in ("modifier_map", "Control", "Alt", "F11") if word in symbols]
