"""The keys, a damaged database, and faults that last."""

import click

from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.paper import recovery_secret_text
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.table import AUDITOR, OWNER, Scope, command, yes_option
from appliance.store.backup.envelope import backup_key
from appliance.store.backup.recovery import recover_keys, start_afresh
from appliance.store.backup.set_aside import sealed_files, unsealed
from appliance.store.hashing import new_paper_secret
from appliance.store.lasting_faults import LOST_CHANGES
from appliance.store.rotation import rotate_key


@command("key rotate", OWNER, Scope.DEVICE, "key rotate", audited=True)
def rotate(context: Context) -> Reply:
    """Encrypt every template with a new key, and destroy the old one.

    Backups carry their own copy of the key, so they still restore.
    """
    hands = rotate_key(context.device, context.progress("hands sealed"))
    advice = "Run 'backup now': 'key recover' can find this key only in a later backup."
    return done(f"Sealed {counted(hands, 'hand')} with a new key. {advice}", hands=hands)


@command("key recover", OWNER, Scope.DEVICE, "key recover", audited=True)
def recover(context: Context) -> Reply:
    """Bring back keys that are lost or locked; nothing else changes.

    While the door still has them in memory, this writes their file again. Otherwise it asks for
    the recovery secret, which opens the key file on another board, and the keys in a backup.
    """
    store = context.device
    if not store.lacks_keys:
        with store.database.sole_writer():
            store.keyring.save(store.keyring.keys)
        return done(f"Wrote the keys to {store.key_file}.")
    if not recover_keys(store, backup_key(context.front.ask("Recovery secret: ", secret=True))):
        raise CommandError(
            "that secret opens neither the key file nor a backup with this database's keys; "
            "check it, or run 'backup restore'"
        )
    fault = store.keyring.fault()
    return done(
        f"The door is in service{f', but {fault}' if fault else ''}. New backups need the secret "
        "that you typed; if you had replaced that one, run 'backup secret'."
    )


@command("store check", AUDITOR, Scope.DEVICE, "store check")
def check(context: Context) -> Reply:
    """Look through the whole database and every template for damage."""
    store = context.device
    context.front.say("Checking the database...")
    store.database.check()
    ids = store.hands.ids()
    progress = context.progress("templates read")
    for _ in store.hands.load(ids):
        progress(1)
    if damaged := len(store.hands.unreadable & ids):
        raise CommandError(f"{damaged} of {len(ids)} templates are damaged; run 'backup restore'")
    if fault := store.lasting_faults.all().get(LOST_CHANGES) or store.keyring.fault():
        raise CommandError(fault)
    return done(f"The database and its {counted(len(ids), 'template')} are whole.", hands=len(ids))


@command("store reset", OWNER, Scope.DEVICE, "store reset --yes", audited=True)
@yes_option
def reset(context: Context, yes: bool) -> Reply:
    """Give up a damaged database that has no backup, and start empty."""
    context.confirm("This starts with nobody enrolled. 'backup restore' keeps them.", yes)
    store, secret = context.device, new_paper_secret(groups=6)
    start_afresh(store, lambda empty: None, backup_key(secret))
    text = "The door starts with an empty database. The admins are kept."
    if not store.policy.rules():
        text += " The rule 'default' stays removed, so nobody gets in until 'rule add'."
    if store.keyring.keys.backup != backup_key(secret):
        return done(text, recovery_secret=None)
    return done(f"{text}\n{recovery_secret_text(secret)}", recovery_secret=secret)


@command("store salvage", OWNER, Scope.DEVICE, "store salvage", audited=True)
@click.argument("name", required=False)
@click.argument("file", required=False)
def salvage(context: Context, name: str | None, file: str | None) -> Reply:
    """List the files of damaged databases, or decrypt one to FILE.

    It asks for the recovery secret that the door had when the file was set aside.
    """
    kept = {path.name: path for path in sealed_files(context.device)}
    if name is None:
        rows = [{"name": name, "bytes": path.stat().st_size} for name, path in kept.items()]
        return listing(rows, ("name", "bytes"), counted(len(rows), "file"))
    if name not in kept or file in (None, "-"):
        raise CommandError("give a name that 'store salvage' lists, and a file to write")
    key = backup_key(context.front.ask("Recovery secret: ", secret=True))
    context.record(name)
    context.front.send_file(str(file), unsealed(kept[name], key))
    return done(f"Wrote {file}. It may hold people who have been erased since.")


@command("fault clear", OWNER, Scope.DEVICE, "fault clear", audited=True)
def clear_faults(context: Context) -> Reply:
    """Stop showing the faults that report a loss, once you have dealt with it."""
    cleared = context.device.lasting_faults.clear()
    context.record(", ".join(cleared))
    return done(f"Cleared {counted(len(cleared), 'fault')}.", cleared=cleared)
