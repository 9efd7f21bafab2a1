import subprocess
import sys

import pytest

from firmware_cfg.installer import CHECKOUT, InstallError, release, service
from firmware_cfg.installer.steps import install, uninstall
from tests.pi.card import CMDLINE, CONFIG, BootedCard, snapshot

SETTINGS = "etc/veingate/settings.toml"
UNITS = "etc/systemd/system"


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    """A one-file program to install; changing the file makes a new version."""
    program = tmp_path / "checkout/appliance/program.py"
    program.parent.mkdir(parents=True)
    program.write_text("version = 1")
    monkeypatch.setattr(release, "CHECKOUT", tmp_path / "checkout")
    return program


def installed(root, **options):
    target = BootedCard(root)
    install(target, **options)
    return target


def installer(root, *options, typed=""):
    return subprocess.run(
        [sys.executable, "-B", CHECKOUT / "firmware_cfg/install", "--root", root, *options],
        input=typed,
        capture_output=True,
        text=True,
    )


def current_program(root):
    return (root / "opt/veingate/current/source/appliance/program.py").read_text()


def test_install_starts_the_door_and_shows_the_secret(any_card, capsys):
    target = installed(any_card)

    unit = (any_card / UNITS / "multi-user.target.wants/veingate.service").read_text()
    assert unit == (CHECKOUT / "systemd/veingate.service").read_text()
    assert str((any_card / UNITS / "serial-getty@ttyAMA0.service").readlink()) == "/dev/null"
    assert "serial0" not in (any_card / "boot/firmware/cmdline.txt").read_text()
    assert current_program(any_card) == "version = 1"
    assert target.ran("apt-get", "python3-picamera2", "python3-rpi-lgpio")
    assert not target.ran("chromium")
    assert target.ran("restart", "veingate.service")
    assert (
        capsys.readouterr()
        .out.split("Installed and running.\n")[1]
        .startswith("the secret\nReboot now")
    )


def test_numpy_is_held_to_the_systems_version(any_card):
    bookworm = "bookworm" in (any_card / "usr/lib/os-release").read_text()
    assert installed(any_card).ran("pip", "numpy==1.24.2" if bookworm else "numpy==2.2.4")


def test_a_second_run_changes_and_restarts_nothing(any_card, capsys):
    installed(any_card, screen=True, rtc="ds3231")
    before = snapshot(any_card)
    capsys.readouterr()

    again = installed(any_card)

    assert snapshot(any_card) == before
    assert not any(again.ran(word) for word in ("apt-get", "pip", "restart", "stop"))
    output = capsys.readouterr().out
    assert "Reboot" not in output
    assert "write " not in output


def test_dry_run_shows_the_changes_and_makes_none(any_card):
    before = snapshot(any_card)

    result = installer(any_card, "--dry-run", "--screen")

    assert result.returncode == 0, result.stderr
    assert snapshot(any_card) == before
    assert "+dtparam=strict_gpiod" in result.stdout
    assert f"-{CMDLINE}" in result.stdout
    assert "write /etc/systemd/system/veingate-kiosk.service" in result.stdout
    assert "run apt-get install" in result.stdout


def test_dry_run_of_an_uninstall_removes_nothing(card):
    installed(card)
    before = snapshot(card)

    result = installer(card, "--dry-run", "--uninstall", "--erase-data")

    assert "remove /etc/veingate\n" in result.stdout
    assert snapshot(card) == before


def test_a_mounted_card_is_prepared_without_starting_anything(card):
    target = BootedCard(card, running=False)
    install(target)

    assert not target.ran("systemctl")
    assert installed(card).ran("restart", "veingate.service")


def test_upgrade_switches_release_and_keeps_settings(card, source, capsys):
    installed(card)
    (card / SETTINGS).write_text("[door]\nunlock_s = 3\n")
    source.write_text("version = 2")
    capsys.readouterr()

    upgrade = installed(card)

    assert "Reboot" not in capsys.readouterr().out
    assert current_program(card) == "version = 2"
    assert len(list((card / "opt/veingate/releases").iterdir())) == 1
    assert (card / SETTINGS).read_text() == "[door]\nunlock_s = 3\n"
    assert len(upgrade.ran("restart", "veingate.service")) == 1


def test_a_release_that_does_not_start_is_taken_back(card, source):
    installed(card, screen=True)
    before = snapshot(card)
    source.write_text("version = 2")
    target = BootedCard(
        card, fails=lambda command: "restart" in command and "2" in current_program(card)
    )

    with pytest.raises(InstallError, match="previous release is running again"):
        install(target, screen=False, rtc="ds3231")

    assert before.items() <= snapshot(card).items()
    assert target.ran("restart", "veingate-kiosk.service")
    assert len(target.ran("restart", "veingate.service")) == 2


def test_a_release_that_cannot_open_the_data_is_downgraded_and_taken_back(card, source):
    installed(card)
    source.write_text("version = 2")
    seen = []

    def fails(command):
        seen.extend([(current_program(card), command[-1])] * ("downgrade" in command))
        return command == service.ASK_STORE and "2" in current_program(card)

    with pytest.raises(InstallError, match="running again, because the door cannot open"):
        install(BootedCard(card, fails=fails))

    assert (seen, current_program(card)) == ([("version = 2", "1")], "version = 1")


def test_a_door_that_never_serves_is_an_error(card, monkeypatch):
    monkeypatch.setattr(service, "SERVING_WITHIN_S", 0)
    with pytest.raises(InstallError, match="did not start"):
        install(BootedCard(card, fails=service.ASK_STATUS.__eq__))


@pytest.mark.parametrize(
    ("text", "named"),
    [("[door]\nunlock_secs = 3\n", "unlock_s"), ("[door\n", "line 1"), ("pins = 3\n", "pins")],
)
def test_bad_settings_leave_the_running_door_alone(card, source, text, named):
    installed(card)
    (card / SETTINGS).write_text(text)
    source.write_text("version = 2")
    target = BootedCard(card)

    with pytest.raises(InstallError, match=named):
        install(target)

    assert current_program(card) == "version = 1"
    assert not target.ran("systemctl")


@pytest.mark.parametrize("pin", ["21", '"21"', "21.0"])
def test_moving_the_relay_moves_its_boot_default(card, capsys, pin):
    installed(card)
    (card / SETTINGS).write_text(
        f'\ufeff[pins]\r\nrelay = {pin}\r\nfire = {{pin = 26, normally = "closed"}}\r\n'
    )
    capsys.readouterr()

    assert installed(card).ran("restart", "veingate.service")

    config = (card / "boot/firmware/config.txt").read_text()
    assert "gpio=18,19,21,22,23,24,25,27=op,dl,pd\n" in config
    assert "Reboot now" in capsys.readouterr().out


def test_the_screen_can_be_taken_off_again(card):
    installed(card)
    without = snapshot(card)
    assert installed(card, screen=True).ran("restart", "veingate-kiosk.service")

    assert installed(card, screen=False).ran("stop", "veingate-kiosk.service")

    changed = {name for name, _ in snapshot(card).items() ^ without.items()}
    assert changed == {"var/lib/dpkg/status"}


def test_an_install_cut_short_is_finished_by_the_next(card):
    whole = installed(card, screen=True)
    commands, finished = list(whole.commands), snapshot(card)
    uninstall(whole, erase_data=True)

    steps = ("pip", "sync", "-c", "systemd-sysusers", "daemon-reload", "restart")
    for failing in [command for step in steps for command in commands if step in command]:
        with pytest.raises(InstallError):
            install(BootedCard(card, fails=failing.__eq__), screen=True)
        target = installed(card, screen=True)
        assert snapshot(card) == finished
        uninstall(target, erase_data=True)
        assert (card / "boot/firmware/cmdline.txt").read_text() == CMDLINE


def test_uninstall_restores_the_card_and_keeps_the_data(any_card):
    own_mask = any_card / UNITS / "hciuart.service"
    own_mask.parent.mkdir(parents=True)
    own_mask.symlink_to("/dev/null")
    before = snapshot(any_card)
    target = installed(any_card, screen=True, rtc="ds3231")
    target.put("/var/lib/veingate/people", "precious")

    uninstall(target)
    uninstall(target)

    changed = {name for name, _ in snapshot(any_card).items() ^ before.items()}
    assert changed == {"var/lib/dpkg/status", SETTINGS, "var/lib/veingate/people"}
    assert len(target.ran("stop", "veingate.service")) == 1


@pytest.mark.parametrize(("typed", "erased"), [("erase\n", True), ("yes\n", False), ("", False)])
def test_erasing_the_data_takes_a_typed_word(card, typed, erased):
    installed(card).put("/var/lib/veingate/people", "precious")

    result = installer(card, "--uninstall", "--erase-data", typed=typed)

    assert (result.returncode == 0) == erased, result.stderr
    assert (card / "var/lib/veingate/people").exists() != erased
    assert ((card / "boot/firmware/config.txt").read_text() == CONFIG) == erased


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("boot/firmware/config.txt", None, "not Raspberry Pi OS"),
        ("boot/firmware/config.txt", "# veingate begin\nown=1\n", "without its partner"),
        ("boot/firmware/cmdline.txt", "quiet\nsplash\n", "one line"),
        ("usr/lib/os-release", "VERSION_CODENAME=bullseye\n", "Bookworm and Trixie"),
        ("usr/lib/os-release", "ID=raspbian\nVERSION_CODENAME=trixie\n", "64-bit"),
        ("opt/veingate/installed.json", '{"format": 2}', "newer installer"),
    ],
)
def test_an_unfit_system_is_refused_untouched(card, name, text, named):
    target = BootedCard(card)
    target.put(name, text)
    before = snapshot(card)

    with pytest.raises(InstallError, match=named):
        install(target)

    assert snapshot(card) == before
    assert not target.commands


def test_a_link_cannot_lead_the_installer_out_of_the_card(card, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (card / "opt").symlink_to(outside)

    with pytest.raises(InstallError, match="leads out"):
        installed(card)

    assert not list(outside.iterdir())
