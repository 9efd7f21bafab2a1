"""Bringing a door back whose keys or database are lost."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import select

from appliance.access.revocation import Revocation
from appliance.store import chain, models
from appliance.store.audit import Entry, Kind
from appliance.store.backup.archive import read_archive
from appliance.store.backup.folder import kept_backups
from appliance.store.backup.set_aside import set_aside
from appliance.store.batches import BATCH_ROWS
from appliance.store.cipher import Cipher
from appliance.store.commits import COUNT
from appliance.store.device import DeviceStore
from appliance.store.errors import DamagedError, RefusedError, StoreError
from appliance.store.keyring import Keys
from appliance.store.migrate import stored_format
from appliance.store.progress import unwatched
from appliance.store.revocations.format_1 import from_row, implied
from appliance.store.revocations.record import read_revocations
from appliance.store.sqlite import sqlite_engine
from appliance.store.store import Store

_Result = TypeVar("_Result")


def recover_keys(store: DeviceStore, key: bytes, offered: Iterable[tuple[bytes, ...]] = ()) -> bool:
    """Open a database whose key file is locked or lost, with the recovery secret's `key`.

    Lost keys are taken from `offered` or from a backup that has those of this very database.
    """
    with store.database.sole_writer():
        if not store.keyring.unlock(key):
            for templates in (*offered, *_keys_in_backups(store, key)):
                if store.opens_with(Cipher(*templates)):
                    store.keyring.save(Keys(templates, key))
                    break
        store.reopen()
    return not store.lacks_keys


def _keys_in_backups(store: DeviceStore, key: bytes) -> Iterator[tuple[bytes, ...]]:
    for kept in reversed(kept_backups(store)):
        with suppress(StoreError, OSError), kept.path.open("rb") as file:
            yield read_archive(file, key, unwatched)[0].keys


def start_afresh(store: DeviceStore, fill: Callable[[Store], _Result], key: bytes) -> _Result:
    """Put a new database in a damaged one's place, with its revocations and what is whole of
    its log. `key` becomes the backups' key, if the device has none."""
    with store.database.sole_writer():
        if store.disk_in_the_way or not store.database.damage:
            raise RefusedError("the database is not damaged; nothing was changed")
        try:
            keys, key_is_new = store.keyring.keys, False
        except DamagedError:
            keys, key_is_new = Keys.fresh(), True
        must_save = key_is_new or keys.backup is None
        store.keyring.use(keys := replace(keys, backup=keys.backup or key))
        try:
            with store.replacement() as draft:
                _salvage(store, draft)
                result = fill(draft)
                set_aside(store, keys.backup or key)
                if must_save:
                    store.keyring.save(keys)
                draft.own.set(COUNT, str(store.commits.acknowledged()))
        finally:
            store.keyring.forget()
    store.reopen()
    return result


def _salvage(store: DeviceStore, draft: Store) -> None:
    old = Store(sqlite_engine(store.path))
    # SQLite would take a missing file for a failing disk.
    old.database.damage = missing = None if store.path.exists() else store.database.damage
    found = {r.key: r for r in (*_readable_revocations(old), *store.copies.read())}
    with draft.database.writing():
        draft.revocations.enforce(draft.revocations.learn(found.values()))
    # A read that meets damage spoils the store for all others.
    old.database.damage = missing
    try:
        _copy_log(old, draft)
    except (StoreError, ValueError, TypeError):
        lost = "the database was damaged, and its events since the last backup are lost"
        draft.audit.record(Entry(Kind.FAULT, lost))
    old.database.engine.dispose()


def _readable_revocations(old: Store) -> Iterator[Revocation]:
    with suppress(StoreError, ValueError), old.database.reading() as db:
        if stored_format(db) != "1":
            yield from read_revocations(db)
            return
        for row in db.exec_driver_sql("SELECT * FROM erasures").mappings().all():
            yield from filter(None, [from_row("erasures", dict(row), None)])
        last_seqs = {row.origin: row.last_seq for row in db.execute(select(models.chains))}
        yield from implied(db, old.origin, last_seqs.get(old.origin, 0), last_seqs)


def _copy_log(old: Store, draft: Store) -> None:
    with old.database.reading() as db, draft.database.writing() as new:
        if any(report.fault for report in chain.verify(db)):
            raise DamagedError("the log is damaged")
        for table in (models.chains, models.events):
            with closing(db.execute(select(table)).mappings()) as result:
                for rows in result.partitions(BATCH_ROWS):
                    new.execute(table.insert(), [dict(row) for row in rows])
