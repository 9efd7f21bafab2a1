"""The store of one door: a SQLite database in the state folder, and the files beside it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlalchemy import select

from appliance.access.revocation import Loss, Revocation
from appliance.errors import VeingateError
from appliance.settings.store import StoreSettings
from appliance.store import models
from appliance.store.accounts import Accounts
from appliance.store.cipher import Cipher, SealError
from appliance.store.clock import DeviceClock
from appliance.store.commits import CommitCount
from appliance.store.database import REMEDY
from appliance.store.errors import KeysError, NewerFormatError, StoreError, UnwritableError
from appliance.store.files import sync_folder
from appliance.store.keyring import Keyring, Keys
from appliance.store.lasting_faults import LOST_CHANGES, LastingFaults
from appliance.store.migrate import migrate
from appliance.store.revocations.copies import Copies
from appliance.store.revocations.record import STANDS
from appliance.store.secrets import secret_context
from appliance.store.sqlite import sqlite_engine
from appliance.store.store import Store

DATABASE_NAME = "veingate.db"
FIRST_DOOR_NAME = "main"
KEY_CHECK = "key check"
KEYS_REMEDY = "hands and PINs are refused until it is back, or an owner runs 'key recover'"
_CLOSING_WAIT_S = 2.0
_FIRST, _RESTORING = ".first", ".restoring"


class DeviceStore(Store):
    """Opening never raises for damage: `database.damage` says what is wrong, and uses fail."""

    clock: DeviceClock

    def __init__(
        self,
        state: Path,
        settings: StoreSettings,
        clock: DeviceClock | None = None,
        runtime: Path | None = None,
    ) -> None:
        """`runtime` is a folder in memory that outlasts the daemon."""
        self.state = state
        self.runtime = runtime
        self.settings = settings
        self.path = state / DATABASE_NAME
        self.backup_folder = state / settings.backup_folder
        self.key_file = state / settings.key_file
        super().__init__(
            sqlite_engine(self.path),
            keyring=Keyring(self.key_file, state / settings.board_secret_file),
            clock=clock or DeviceClock(state, settings),
        )
        self.accounts = Accounts(
            state / "admins.json", self.clock, lambda loss: self.revocations.note([loss])
        )
        self.commits = CommitCount(state, self.database)
        self.lasting_faults = LastingFaults(self.database, self.own, self.audit)
        self.copies = Copies(self.revocations, self.database, [state, self.backup_folder], runtime)
        self.lacks_keys = False
        """Whether opening failed for want of the database's keys."""
        self.backup_fault: str | None = None
        self.may_mend = False
        """Whether opening failed for a reason that could pass, so that it is worth retrying."""
        self.disk_in_the_way = False
        """Whether opening failed though nothing is known to be damaged."""
        self.audit.spool_to(state)
        self.reopen()
        self.audit.reserve_room()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.audit.flush(_CLOSING_WAIT_S)
        self.clock.save()
        self.database.engine.dispose()

    def faults(self) -> list[str]:
        """What an admin should know about, each with its remedy."""
        if self.database.damage:
            return [self.database.damage]
        faults = [*self.lasting_faults.all().values()]
        faults += filter(None, [self.keyring.fault(), self.backup_fault])
        if self.revocations.waiting and not self.copies.waiting_outlives_reboot:
            faults.append(
                "access was taken away that no disk has recorded; if the device loses power or "
                "reboots before the disk works again, take it away once more"
            )
        if self.database.write_fault:
            faults.append(
                f"{self.database.write_fault}: hands get in and access can be taken away, but "
                "PINs and other changes are refused, and "
                f"{self.audit.buffered} events wait; free space or replace the card"
            )
        if doubt := self.clock.doubt():
            faults.append(
                f"the clock is not trusted, as {doubt}: rights limited in time are refused; "
                "run 'time set'"
            )
        with suppress(StoreError):
            if self.hands.unreadable and (lost := self.hands.unreadable & self.hands.ids()):
                faults.append(f"{len(lost)} stored hands are damaged; run 'backup restore'")
            if self.hands.too_new and (newer := self.hands.too_new & self.hands.ids()):
                faults.append(f"{len(newer)} hands are from a newer release; upgrade this door")
        return faults

    def revoked_accounts(self) -> list[Revocation]:
        waiting = [r for r in self.revocations.waiting.values() if r.kind is Loss.ACCOUNT]
        return waiting + self.revocations.where(
            STANDS, models.revocations.c.kind == str(Loss.ACCOUNT)
        )

    def opens_with(self, cipher: Cipher) -> bool:
        """Whether these are the database's keys."""
        trial = Store(sqlite_engine(self.path))
        check = select(models.device_secrets.c.sealed).filter_by(name=KEY_CHECK)
        try:
            with trial.database.reading() as db:
                cipher.open(db.scalar(check) or b"", secret_context(KEY_CHECK))
        except StoreError:
            return False
        finally:
            trial.database.engine.dispose()
        return True

    def reopen(self) -> None:
        """Make the store on the very first start; from then on only check and migrate it."""
        # Nobody may use this store until a second one has found it whole.
        trial = Store(sqlite_engine(self.path), keyring=self.keyring)
        with self.database.sole_writer():
            self.disk_in_the_way = self.lacks_keys = False
            try:
                self._check_and_migrate(trial)
                self.copies.compare(trial.database)
                lost = self.commits.lost(trial.own)
            except (KeysError, SealError) as error:
                self.lacks_keys = True
                other = f"the key file {self.key_file} is another database's"
                cause = other if isinstance(error, SealError) else error
                self.database.refuse(f"{cause}; {KEYS_REMEDY} or 'backup restore'")
            except NewerFormatError as error:
                self.disk_in_the_way = True
                self.database.refuse(str(error))
            except (UnwritableError, OSError) as error:
                self.disk_in_the_way = True
                self.database.refuse(f"the store cannot be opened until the disk works: {error}")
            except ValueError:
                self.database.mark_damaged("a stored revocation is damaged")
            except VeingateError as error:
                self.database.mark_damaged(str(error).removesuffix(f"; {REMEDY}"))
            else:
                self.database.engine.dispose()
                self.database.damage = None
                self._take_up_service(lost)
            finally:
                trial.database.engine.dispose()
            # The key may be on media that is mounted late.
            self.may_mend = bool(self.database.damage and not trial.database.damage)
        if not self.database.damage:
            # A kill may have come between an erasure and its scrub.
            self.hands.removed()

    def _take_up_service(self, lost_changes: int) -> None:
        if lost_changes:
            self.lasting_faults.report(
                LOST_CHANGES,
                f"the database has lost its last {lost_changes:,} changes, most likely in a power "
                "cut; access that was taken away stays away, but check the rest against 'log'",
            )
        self.revocations.store_waiting()
        with suppress(StoreError):
            self.accounts.remove_revoked(self.revoked_accounts())
        with suppress(StoreError, OSError):
            self.keyring.bind_to_board()

    def _check_and_migrate(self, trial: Store) -> None:
        self._forget_restore()
        self.keyring.forget()
        if not self.path.exists():
            self._create()
        if not self.path.stat().st_size:
            raise VeingateError(f"the database {self.path} is empty")
        migrate(trial.database)
        trial.database.check_decision_tables()
        if trial.secrets.get(KEY_CHECK) is None:
            raise VeingateError(f"{self.path} is not this door's database")

    @contextmanager
    def replacement(self, suffix: str = _RESTORING) -> Iterator[Store]:
        """An empty store to fill, which then takes the database's place in one step."""
        path = Path(f"{self.path}{suffix}")
        _remove_logs(path)
        path.touch(mode=0o600)
        path.write_bytes(b"")
        draft = Store(sqlite_engine(path), keyring=self.keyring, clock=self.clock)
        try:
            migrate(draft.database, create=True)
            with draft.database.writing() as db:
                own = [("origin", models.new_key()), ("door", FIRST_DOOR_NAME)]
                db.execute(models.device.insert().values(own))
                draft.secrets.set(KEY_CHECK, b"")
            yield draft
            draft.database.scrub()
            if draft.database.scrub_due:
                raise StoreError("the new database could not be written out; is the disk full?")
            draft.database.engine.dispose()
            self.database.engine.dispose()
            _remove_logs(self.path)
            path.replace(self.path)
            sync_folder(self.state)
        finally:
            draft.database.engine.dispose()
            self._forget_restore()

    def _forget_restore(self) -> None:
        """What an interrupted restore left holds names, which a later erasure would miss."""
        for leftover in self.state.glob(f"{DATABASE_NAME}{_RESTORING}*"):
            with suppress(OSError):
                leftover.unlink()

    def _create(self) -> None:
        # The draft is made before the key, so a key with no draft means a database was lost.
        draft = Path(f"{self.path}{_FIRST}")
        if (self.key_file.exists() or self.accounts.path.exists()) and not draft.exists():
            raise VeingateError(f"the database {self.path} is missing")
        self.state.mkdir(parents=True, exist_ok=True, mode=0o700)
        draft.touch(mode=0o600)
        if not self.key_file.exists():
            self.keyring.save(Keys.fresh())
        with self.replacement(_FIRST):
            pass


def _remove_logs(database: Path) -> None:
    for suffix in ("-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
