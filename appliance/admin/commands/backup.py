"""Backups."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from typing import BinaryIO

import click

from appliance.access.revocation import Loss
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.paper import recovery_secret_text
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.table import AUDITOR, OWNER, Scope, command, yes_option
from appliance.admin.times import spell_time
from appliance.admin.wire import file_chunks
from appliance.store.backup import folder
from appliance.store.backup.envelope import backup_key
from appliance.store.backup.restore import Restored, restore
from appliance.store.models import revocations
from appliance.store.secrets import SITE

MAX_BACKUP_BYTES = 8 * 2**30
LATEST = "latest"

# For each kind of revocation: its field in the JSON, and what it kept out, as one and as many.
_HELD_BACK = {
    Loss.ERASURE: ("kept_erased", "erased person", "erased people"),
    Loss.SUSPENSION: ("kept_suspended", "suspension", "suspensions"),
    Loss.LAST_DAY: ("kept_expired", "earlier last day", "earlier last days"),
    Loss.FIRST_DAY: ("kept_not_yet_valid", "later first day", "later first days"),
    Loss.USE: ("kept_used", "visitor's spent uses", "visitors' spent uses"),
    Loss.WITHDRAWAL: ("kept_withdrawn", "withdrawn hand", "withdrawn hands"),
    Loss.HAND: ("kept_without_hand", "replaced hand", "replaced hands"),
    Loss.PIN: ("kept_without_pin", "old PIN", "old PINs"),
    Loss.CARD: ("kept_without_card", "old card", "old cards"),
    Loss.MEMBERSHIP: ("kept_out_of_groups", "ended membership", "ended memberships"),
    Loss.GROUP: ("kept_without_group", "removed group", "removed groups"),
    Loss.RULE: ("kept_without_rule", "removed rule", "removed rules"),
}

_backup_argument = click.argument("backup", default=LATEST, metavar="[BACKUP]")


def _utc(epoch_s: float) -> str:
    # The time zone is in the database, which may be the thing that is damaged.
    return f"{spell_time(epoch_s, UTC)} UTC"


def _kept(context: Context, name: str) -> Path | None:
    """Only names from the listing count, so no word reaches any other path on the device."""
    paths = [kept.path for kept in folder.kept_backups(context.device)]
    if name != LATEST:
        return next((path for path in paths if path.name == name), None)
    if not paths:
        raise CommandError("this device holds no backup; name a file to send, or run 'backup now'")
    return paths[-1]


@contextmanager
def _opened(context: Context, name: str) -> Iterator[BinaryIO]:
    if path := _kept(context, name):
        with path.open("rb") as kept:
            yield kept
        return
    # The state folder is on disk, while /tmp may be in memory.
    with tempfile.TemporaryFile(dir=context.device.state) as received:
        free_bytes = shutil.disk_usage(context.device.state).free
        # Restoring takes at least as much room again.
        context.front.receive_file(name, received, min(MAX_BACKUP_BYTES, free_bytes // 2))
        received.seek(0)
        yield received


def _send(context: Context, path: Path, name: str) -> None:
    if name == "-":
        raise CommandError("a backup is not text; name a file")
    with path.open("rb") as file:
        context.front.send_file(name, file_chunks(file))


@command("backup now", OWNER, Scope.DEVICE, "backup now", "backup now door.vgb", audited=True)
@click.argument("file", required=False)
def now(context: Context, file: str | None) -> Reply:
    """Make a backup on the device, and copy it to FILE if given."""
    store, secret = context.device, None
    if store.keyring.keys.backup is None:
        secret = folder.renew_recovery_secret(store)
        # At once, so that it is not lost if the rest fails.
        context.front.say(recovery_secret_text(secret))
    path = folder.make_backup(store, context.progress("rows saved"))
    store.backup_fault = None
    context.record(path.name + (" and downloaded" if file else ""))
    if file:
        _send(context, path, file)
    advice = f"copied it to {file}" if file else "'backup download' copies it off the device"
    return done(f"Made {path.name}; {advice}.", name=path.name, recovery_secret=secret)


@command("backup list", AUDITOR, Scope.DEVICE, "backup list")
def list_(context: Context) -> Reply:
    """List the backups on the device."""
    rows = [
        {"name": kept.path.name, "made": _utc(kept.made_at), "bytes": kept.path.stat().st_size}
        for kept in folder.kept_backups(context.device)
    ]
    days = context.device.settings.backup_keep_days
    return listing(
        rows, ("name", "made", "bytes"), f"{counted(len(rows), 'backup')}, kept {days} days"
    )


@command("backup download", OWNER, Scope.DEVICE, "backup download door.vgb", audited=True)
@click.argument("file")
@_backup_argument
def download(context: Context, file: str, backup: str) -> Reply:
    """Copy the latest backup, or a named one, to your computer."""
    if (path := _kept(context, backup)) is None:
        raise CommandError(f"there is no backup {backup!r}; see 'backup list'")
    context.record(path.name)
    _send(context, path, file)
    return done(f"Copied {path.name} to {file}.", name=path.name)


@command("backup verify", AUDITOR, Scope.DEVICE, "backup verify", "backup verify door.vgb --secret")
@_backup_argument
@click.option(
    "--secret", is_flag=True, help="Ask for the recovery secret, to test your copy of it."
)
def verify(context: Context, backup: str, secret: bool) -> Reply:
    """Read a backup through and decrypt every template in it.

    BACKUP is a name from 'backup list' or a file of yours; by default the latest.
    """
    if secret:
        key = backup_key(context.front.ask("Recovery secret: ", secret=True))
    else:
        key = folder.own_key(context.device)
    with _opened(context, backup) as file:
        header, rows = folder.inspect_backup(file, key, context.progress("rows read"))
    counts = {name: rows[name] for name in ("people", "hands", "events")}
    content = ", ".join(f"{number:,} {name}" for name, number in counts.items())
    return done(f"The backup of {_utc(header.made_at)} is whole: {content}.", **counts)


@command(
    "backup restore",
    OWNER,
    Scope.DEVICE,
    "backup restore",
    "backup restore door.vgb --yes",
    "backup restore --give-back 1001 --give-back 1002:pin --give-back cleaners",
    audited=True,
)
@_backup_argument
@click.option(
    "--give-back",
    multiple=True,
    metavar="NAME[:KIND]",
    help="Undo a mistake: give back what this person, group or rule has lost since the backup.",
)
@yes_option
def restore_(context: Context, backup: str, give_back: tuple[str, ...], yes: bool) -> Reply:
    """Replace people and rules with a backup's; it asks for the recovery secret.

    BACKUP is a name from 'backup list' or a file of yours; by default the latest. Access that was
    taken away since stays away, and the log is kept. 'revocation list' shows each KIND.
    """
    context.confirm("This replaces all people and rules with those of the backup.", yes)
    secret = context.front.ask("Recovery secret: ", secret=True)
    with _opened(context, backup) as file:
        progress = context.progress("rows restored")
        restored = restore(context.device, file, secret, progress, give_back=give_back)
    if context.running and context.running.site:
        context.running.site.distrust_copy()
    lifted = f", lifting {counted(restored.given_back, 'revocation')}" if give_back else ""
    context.record(f"of {_utc(restored.made_at)}{lifted}")
    in_site = context.device.secrets.has(SITE)
    lines = list(_report(restored, in_site))
    if not in_site and context.device.revocations.newest(1, revocations.c.proof.is_not(None)):
        lines.append("This door has been in a site, and is in none now; see 'site join'.")
    if folder.own_key(context.device) != backup_key(secret):
        lines.append(
            "New backups need this device's own recovery secret, not the one just typed. "
            "If you do not have it, run 'backup secret'."
        )
    data = vars(restored) | {
        field: restored.held_back[kind] for kind, (field, *_) in _HELD_BACK.items()
    }
    del data["held_back"]
    return done("\n".join(lines), **data)


def _report(restored: Restored, in_site: bool) -> Iterator[str]:
    made = _utc(restored.made_at)
    people = counted(restored.people, "person", "people")
    yield f"Restored {people} and {counted(restored.hands, 'hand')} from {made}."
    held_back = [
        counted(restored.held_back[kind], *words)
        for kind, (_, *words) in _HELD_BACK.items()
        if restored.held_back[kind]
    ]
    if held_back:
        yield f"What was taken away since stays away: {', '.join(held_back)}."
    if restored.rules_held_back:
        yield f"These rules stay removed: {', '.join(restored.rules_held_back)}."
    if any(restored.held_back[kind] for kind in (Loss.HAND, Loss.PIN, Loss.CARD)):
        yield "Newer hands, PINs and cards are kept if the database still held them."
    if in_site:
        yield "This door is in a site, and lets nobody in until it has fetched the site's people."
    elif restored.knows_since:
        yield "Other later changes are undone; 'log --kind admin' lists them."
    else:
        yield (
            "This device cannot know who was erased, suspended or expired, withdrew their hands, "
            f"left a group or lost a PIN after {made}, except as far as 'revocation list' shows. "
            "Anyone else can get in again: check 'person list'."
        )
    if held_back and not in_site:
        yield "If something was taken away by mistake, restore again with --give-back NAME."
    if restored.damaged_hands:
        yield f"{counted(restored.damaged_hands, 'hand')} were damaged before the backup was made."
    if restored.accounts:
        yield f"These admins are back too: {', '.join(restored.accounts)}."
    yield "Enrolment codes are not restored; 'enrol codes' makes new ones."


@command("backup secret", OWNER, Scope.DEVICE, "backup secret --yes", audited=True)
@yes_option
def secret_(context: Context, yes: bool) -> Reply:
    """Make a new recovery secret for the backups from now on."""
    if context.device.keyring.keys.backup is not None:
        context.confirm("Earlier backups will still need the old recovery secret.", yes)
    secret = folder.renew_recovery_secret(context.device)
    return done(recovery_secret_text(secret), recovery_secret=secret)
