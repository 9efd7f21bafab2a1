"""Restoring a backup, all or nothing."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import BinaryIO, TypeVar

from sqlalchemy import Connection, Table, select

from appliance.store import models
from appliance.store.audit import Entry, Kind
from appliance.store.backup.archive import Batch, Header, read_archive
from appliance.store.backup.envelope import backup_key
from appliance.store.backup.folder import new_path
from appliance.store.backup.knowledge import Knowledge, Rows, insert_absent
from appliance.store.cipher import SealError
from appliance.store.device import DeviceStore
from appliance.store.errors import DamagedError, RefusedError
from appliance.store.hands import template_context
from appliance.store.keyring import Keys
from appliance.store.progress import Progress, unwatched
from appliance.store.secrets import secret_context
from appliance.store.store import Store

# Emptying the first two empties everything that hangs on a person or a group.
_EMPTIED = (models.people, models.groups, models.holidays, models.options, models.site_revisions)
# Spent codes must stay spent, and a door of a site fetches everyone anew.
_NOT_RESTORED = (models.enrolment_codes, models.site_revisions, models.throttles)
# Where the device has a row of its own, that one is the newer.
_MERGED = (
    models.erasures,
    models.local_suspensions,
    models.device,
    models.device_secrets,
    models.hand_scores,
    models.site_outbox,
)

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Restored:
    made_at: int
    people: int
    hands: int
    knows_since: bool
    """Whether this device's own records reach from the backup to now."""
    kept_erased: int
    kept_suspended: int
    kept_expired: int
    kept_withdrawn: int
    kept_out_of_groups: int
    kept_without_pin: int
    rules_back: tuple[str, ...]
    """Those that this device did not have."""
    damaged_hands: int
    accounts: tuple[str, ...] = ()


def restore(
    store: DeviceStore,
    file: BinaryIO,
    secret: str,
    progress: Progress = unwatched,
    *,
    groups_and_pins: bool = False,
) -> Restored:
    """Replace people and rules with the backup's.

    The audit log is added to, never replaced.
    """
    key = backup_key(secret)
    header, batches = read_archive(file, key, progress)
    salvaged = Knowledge.salvaged(store.path) if store.database.damage else None
    was_blank = salvaged is not None or not store.people.count()

    def fill(target: Store) -> Restored:
        with target.database.writing() as db:
            knowledge = salvaged or Knowledge.of(db)
            knowledge.gives_back_groups_and_pins = groups_and_pins
            if was_blank:
                target.rename_door(header.door)
            restored = _Filler(target, db, header, knowledge).fill(batches)
            target.audit.record(Entry(Kind.SYSTEM, "people and rules restored"))
            target.hands.removed()
        return restored

    restored = start_afresh(store, fill) if salvaged else fill(store)
    store.hands.unreadable.clear()
    with store.database.sole_writer():
        if store.keyring.keys.backup is None:
            store.keyring.save(replace(store.keyring.keys, backup=key))
    if was_blank:
        restored = replace(restored, accounts=tuple(store.accounts.take_in(header.accounts)))
    return restored


def start_afresh(store: DeviceStore, fill: Callable[[Store], _Result]) -> _Result:
    """Put a new database in a damaged one's place; the old one expires with the backups."""
    with store.database.sole_writer():
        if store.disk_in_the_way or not store.database.damage:
            raise RefusedError("the database is not damaged; nothing was changed")
        try:
            keys, key_is_new = store.keyring.keys, False
        except DamagedError:
            keys, key_is_new = Keys.fresh(), True
            store.keyring.use(keys)
        try:
            with store.replacement() as draft:
                result = fill(draft)
                _keep_damaged(store)
                if key_is_new:
                    store.keyring.save(keys)
        finally:
            store.keyring.forget()
    store.reopen()
    return result


def _keep_damaged(store: DeviceStore) -> None:
    # There may be no room for it, and that must not stand in the way of a working door.
    with suppress(OSError):
        aside = new_path(store, ".damaged.db")
        for suffix in ("", "-wal"):
            shutil.copy(f"{store.path}{suffix}", f"{aside}{suffix}")


class _Filler:
    def __init__(self, store: Store, db: Connection, header: Header, knowledge: Knowledge) -> None:
        self._store = store
        self._db = db
        self._header = header
        self._knowledge = knowledge
        self._damaged_hands = 0
        self._chains = set(db.scalars(select(models.chains.c.origin)))

    def fill(self, batches: Iterator[Batch]) -> Restored:
        db, knowledge, kept = self._db, self._knowledge, self._knowledge.kept
        for table in _EMPTIED:
            db.execute(table.delete())
        for table, rows in batches:
            wanted = self._wanted(table, rows)
            if table in _MERGED:
                insert_absent(db, table, wanted)
            elif wanted:
                db.execute(table.insert(), wanted)
        knowledge.apply_again(db)
        return Restored(
            made_at=self._header.made_at,
            people=self._store.people.count(),
            hands=len(self._store.hands.ids()),
            knows_since=knowledge.reaches_back_to(self._header.origin),
            kept_erased=kept["erased"],
            kept_suspended=kept["suspended"],
            kept_expired=kept["dates"],
            kept_withdrawn=kept["withdrawn"],
            kept_out_of_groups=kept["groups"],
            kept_without_pin=kept["pins"],
            rules_back=knowledge.lacked_rules(db),
            damaged_hands=self._damaged_hands,
        )

    def _wanted(self, table: Table, rows: Rows) -> Rows:
        same_database = self._header.origin in self._chains
        if table in _NOT_RESTORED or (table is models.site_outbox and same_database):
            return []
        if table in (models.events, models.chains):
            return [row for row in rows if row["origin"] not in self._chains]
        if table is models.people:
            return list(map(self._knowledge.narrowed, rows))
        if table is models.memberships:
            return self._knowledge.not_left(rows)
        if table is models.hands:
            return list(self._resealed_hands(rows))
        if table is models.device_secrets:
            for row in rows:
                row["sealed"] = self._resealed(row["sealed"], secret_context(row["name"]))
        return rows

    def _resealed_hands(self, rows: Rows) -> Iterator[dict[str, object]]:
        for row in rows:
            try:
                context = template_context(row["key"], row["person_key"])
                yield row | {"template": self._resealed(row["template"], context)}
            except SealError:
                self._damaged_hands += 1

    def _resealed(self, sealed: bytes, context: str) -> bytes:
        return self._store.keyring.cipher.seal(self._header.cipher.open(sealed, context), context)
