"""The store's work in the background: buffered events, retention, checks and backups."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from sqlalchemy import select

from appliance.errors import VeingateError
from appliance.store.audit import Entry, Kind
from appliance.store.backup.folder import expire_backups, kept_backups, make_backup
from appliance.store.backup.set_aside import seal_plain_files
from appliance.store.device import DeviceStore
from appliance.store.lasting_faults import LOST_SETTINGS
from appliance.store.models import events, people
from appliance.store.retention import erase_expired, trim_events

TICK_S = 0.5
CHORES_EVERY_S = 600
FIRST_CHORES_AFTER_S = 20
CHECK_EVERY_S = 86_400
_STOP_WAIT_S = 1
_BACKUP_EVENT = "backup "

logger = logging.getLogger(__name__)


class Upkeep:
    """Two threads, so that a long backup never holds up a buffered event."""

    def __init__(self, store: DeviceStore) -> None:
        self._store = store
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=job, name="upkeep", daemon=True)
            for job in (
                (self.tick, TICK_S, TICK_S),
                (self.chores, FIRST_CHORES_AFTER_S, CHORES_EVERY_S),
            )
        ]
        self._doubted = False
        self._disk_fault: str | None = None
        self._damage: str | None = None
        self._key_fault: str | None = None
        self._next_check_s = 0.0

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(_STOP_WAIT_S)

    def tick(self) -> None:
        """Log what has gone wrong or right again, and finish what had to be put off."""
        store, database = self._store, self._store.database
        if store.may_mend:
            store.reopen()
        doubt = store.clock.doubt()
        if bool(doubt) != self._doubted:
            self._doubted = bool(doubt)
            self._note(f"the clock is not trusted: {doubt}" if doubt else "the clock is trusted")
        if database.damage != self._damage:
            self._damage = database.damage
            self._note(database.damage or "the database is in service again")
        if self._key_fault:
            with suppress(VeingateError, OSError):
                store.keyring.bind_to_board()
        if (key_fault := store.keyring.fault()) != self._key_fault and not database.damage:
            self._key_fault = key_fault
            self._note(key_fault or "the key file is in order again")
        # The event about a full disk waits in the buffer, so each flush also tests the disk.
        fault = database.write_fault
        if bool(fault) != bool(self._disk_fault) or (fault and not store.audit.buffered):
            self._disk_fault = fault
            self._note(fault or "the disk takes writes again")
            if not fault:
                self._catch_up()
        store.audit.flush(TICK_S)
        store.revocations.store_waiting()
        if database.scrub_due and not (database.write_fault or database.damage):
            database.finish_scrub()

    def chores(self) -> None:
        store = self._store
        store.clock.save()
        for chore in (self._catch_up, self._check, self._retain, self._back_up):
            if store.database.damage or self._stopping.is_set():
                return
            try:
                chore()
            except (VeingateError, OSError) as error:
                logger.warning("upkeep: %s", error)

    def _catch_up(self) -> None:
        """Bring the files beside the database up to date, where a disk was full or away."""
        store = self._store
        with suppress(VeingateError, OSError):
            store.copies.mend()
            store.accounts.remove_revoked(store.revoked_accounts())
            store.keyring.bind_to_board()

    def _check(self) -> None:
        if time.monotonic() >= self._next_check_s:
            self._next_check_s = time.monotonic() + CHECK_EVERY_S
            self._store.database.check()

    def _retain(self) -> None:
        store = self._store
        store.hands.forget_orphan_scores()
        if key := store.keyring.keys.backup:
            seal_plain_files(store, key)
        # The limits that the settings have lost may have been longer than the defaults.
        if LOST_SETTINGS in store.lasting_faults.all():
            return
        if not (store.clock.doubt() or self._may_await_restore()):
            expire_backups(store)
        trim_events(store, store.settings, store.clock.older_than)
        erase_expired(store, store.settings, store.clock.older_than)

    def _back_up(self) -> None:
        store = self._store
        every_s = store.settings.backup_every_hours * 3600
        now_s = store.clock.now_s()
        if not every_s or store.keyring.keys.backup is None or self._may_await_restore():
            return
        if any(abs(now_s - kept.made_at) < every_s for kept in kept_backups(store)):
            return
        try:
            store.audit.record(Entry(Kind.SYSTEM, _BACKUP_EVENT + make_backup(store).name))
            store.backup_fault = None
            # The one before may have stayed only because it was the newest.
            self._retain()
        except (VeingateError, OSError) as error:
            if store.backup_fault is None:
                self._note(f"the scheduled backup failed: {error}")
            store.backup_fault = f"the scheduled backup failed: {error}"

    def _may_await_restore(self) -> bool:
        """The backups that a damaged or blank store finds may be all that is left of the door."""
        if self._store.database.damage:
            return True
        traces = (
            select(people.c.key),
            select(events.c.seq).where(events.c.person_key.is_not(None)),
            # A door that has dropped a site's people has no event about them, but has backups.
            select(events.c.seq).where(
                events.c.kind == str(Kind.SYSTEM), events.c.detail.startswith(_BACKUP_EVENT)
            ),
        )
        with self._store.database.reading() as db:
            return not any(db.execute(trace.limit(1)).first() for trace in traces)

    def _note(self, detail: str) -> None:
        self._store.audit.record(Entry(Kind.FAULT, detail))

    def _repeat(self, job: Callable[[], None], wait_s: float, every_s: float) -> None:
        while not self._stopping.wait(wait_s):
            wait_s = every_s
            try:
                job()
            except Exception:
                logger.exception("upkeep met a bug")
