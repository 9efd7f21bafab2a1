"""Install or upgrade, and uninstall. Either can be run again after being cut short."""

import hashlib
from contextlib import suppress
from dataclasses import replace

from . import InstallError, board_key, boot, layout, release, service, shipped
from .layout import RECORD, SETTINGS, Record
from .target import Content, Link, Target

SYSTEMS = ("bookworm", "trixie")


def install(
    target: Target,
    *,
    screen: bool | None = None,
    rtc: str | None = None,
    use_board_key: bool | None = None,
) -> None:
    """An option left at None keeps the choice of the last install."""
    _require_pi_os(target)
    old = layout.read_record(target)
    new = replace(old, screen=old.screen if screen is None else screen, rtc=rtc or old.rtc)
    settings = _settings_text(target)
    boot_files = _boot_files(target, new, settings)
    sealed = board_key.choose(target, use_board_key)

    release.install_packages(target, release.PACKAGES + release.SCREEN_PACKAGES * new.screen)
    name = release.build_release(target)
    target.put(SETTINGS, settings)
    release.check_release(target, name, SETTINGS)
    board_key.prepare(target, sealed)
    store_worked = bool(target.running and old.started) and service.store_works(target)

    files = layout.wanted_files(name, screen=new.screen, board_key=bool(sealed))
    # A unit that the owner had masked stays theirs.
    new.paths = [path for path in files if path in old.paths or target.get(path) != layout.MASKED]
    files = dict.fromkeys(set(old.paths) - set(files)) | files
    before = {path: target.get(path) for path in (*files, *boot_files, RECORD)}
    target.put(RECORD, replace(new, paths=sorted({*old.paths, *new.paths})).to_text())
    if target.running and old.screen and not new.screen:
        service.stop(target, layout.SCREEN_UNIT)
    changed = {path for path, content in (files | boot_files).items() if target.put(path, content)}
    target.run("systemd-sysusers", layout.SYSUSERS)

    if target.running:
        wanted = sorted((path, repr(content)) for path, content in files.items() if content)
        new.started = hashlib.sha256(repr((wanted, settings)).encode()).hexdigest()
        _start(target, old, new, before, store_worked)
    new.paths.sort()
    if not target.dry_run:
        target.put(RECORD, new.to_text())
    release.remove_other_releases(target, name)
    _report(target, reboot=bool(changed - layout.IN_FORCE_AT_ONCE))
    if sealed is None:
        print("The keys are not sealed to the board: run this on the door with --board-key.")


def uninstall(target: Target, *, erase_data: bool = False) -> None:
    _require_pi_os(target)
    record = layout.read_record(target)
    config = boot.unconfigured(target.text(boot.CONFIG))
    cmdline = boot.edited_cmdline(
        target.text(boot.CMDLINE), remove=record.cmdline_added, add=record.cmdline_removed
    )
    if target.running:
        service.stop(
            target, layout.SCREEN_UNIT, layout.DOOR_UNIT, layout.TIME_SOCKET, layout.BOARD_UNIT
        )
    for path in record.paths:
        target.put(path, None)
    target.put(boot.CONFIG, config)
    target.put(boot.CMDLINE, cmdline)
    target.remove_folder(layout.SCREEN_FOLDER)
    target.remove_folder(layout.HOME)
    if target.running:
        target.run("systemctl", "daemon-reload")
    if erase_data:
        target.remove_folder(layout.STATE)
        target.remove_folder(layout.RUNTIME)
        target.remove_folder(layout.SETTINGS_FOLDER)
        accounts = {line.partition(":")[0] for line in target.text("/etc/passwd").splitlines()}
        for user in sorted(accounts & {"veingate", "veingate-kiosk"}):
            target.run("userdel", user)
    if target.dry_run:
        print("\nThis was a dry run: nothing changed.")
    elif erase_data:
        print("\nRemoved, with all data. Reboot to finish.")
    else:
        print(f"\nRemoved; {layout.STATE} and {layout.SETTINGS_FOLDER} are kept. Reboot to finish.")


def _require_pi_os(target: Target) -> None:
    if target.get(boot.CONFIG) is None:
        raise InstallError(
            f"{target.path(boot.CONFIG)} is missing: this is not Raspberry Pi OS, "
            "or its boot partition is not mounted"
        )
    described = target.text("/usr/lib/os-release").split()
    if not any(f"VERSION_CODENAME={system}" in described for system in SYSTEMS):
        raise InstallError("only Raspberry Pi OS Bookworm and Trixie are supported")
    if "ID=raspbian" in described:
        raise InstallError("this is the 32-bit Raspberry Pi OS; veingate needs the 64-bit one")


def _settings_text(target: Target) -> str:
    if target.get(SETTINGS) is None:
        return shipped("firmware_cfg/settings.toml")
    return target.text(SETTINGS)


def _boot_files(target: Target, record: Record, settings: str) -> dict[str, Content]:
    """The new boot files. What is done to cmdline.txt is noted in the record."""
    cmdline = target.text(boot.CMDLINE)
    consoles = boot.console_words(cmdline)
    record.cmdline_removed = list(dict.fromkeys(record.cmdline_removed + consoles))
    if boot.MEMORY_CONTROLLER not in cmdline.split():
        record.cmdline_added = [boot.MEMORY_CONTROLLER]
    pins = layout.output_pins(settings)
    return {
        boot.CONFIG: boot.configured(target.text(boot.CONFIG), pins, record.rtc),
        boot.CMDLINE: boot.edited_cmdline(cmdline, remove=consoles, add=[boot.MEMORY_CONTROLLER]),
    }


def _start(
    target: Target, old: Record, new: Record, before: dict[str, Content], store_worked: bool
) -> None:
    """Start the door; if a new release will not work, go back to the one before it."""
    try:
        service.start(target, screen=new.screen, restart=new.started != old.started)
        if store_worked and not service.store_works(target):
            raise InstallError("the door cannot open its database; see journalctl -u veingate")
    except InstallError as error:
        earlier = before[release.CURRENT]
        if not isinstance(earlier, Link) or earlier == target.get(release.CURRENT):
            raise
        # If this fails, the data is most likely as it was, and the earlier release is the best try.
        with suppress(InstallError):
            service.downgrade(target, release.format_of(target, f"{layout.HOME}/{earlier.to}"))
        # The keys may be sealed by now, so the board's secret must go on appearing.
        for path in before.keys() - layout.BOARD_PATHS:
            target.put(path, before[path])
        service.start(target, screen=old.screen, restart=True)
        if store_worked and not service.store_works(target):
            raise InstallError(f"neither release can open the database, after: {error}") from None
        raise InstallError(f"the previous release is running again, because {error}") from None


def _report(target: Target, *, reboot: bool) -> None:
    if target.dry_run:
        print("\nThis was a dry run: nothing changed.")
    elif not target.running:
        print(f"\nInstalled. After the first boot, run: sudo {' '.join(service.ASK_SECRET)}")
    else:
        print("\nInstalled and running.")
        service.show_first_admin_secret(target)
        if reboot:
            print("Reboot now: the changes to the boot files and the system start with it.")
