"""The record's copies outside the database, through which it outlives the database.

One lies in the state folder, and one beside the backups, which may be on other media. A third,
in memory that outlasts the daemon, takes only what waits for the database.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import chain
from pathlib import Path

from sqlalchemy import func, select

from appliance.access.revocation import Loss, Revocation
from appliance.store import lines
from appliance.store.batches import batches
from appliance.store.database import Database
from appliance.store.errors import StoreError
from appliance.store.files import sync_folder
from appliance.store.models import revocations
from appliance.store.revocations.record import Revocations, read_revocations, unknown_among

FILE_NAME = "revocations"
# About 8,000 revocations, for the time that a disk is full.
SPARE_BYTES = 2**20


class _Copy:
    """Lines are only added; of several about one revocation, the last counts."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.in_step = False
        self.whole = False
        self.has_waiting: set[str] = set()
        self._used_bytes = 0
        self._inode: tuple[int, int] | None = None

    def read(self) -> Iterator[Revocation]:
        self._used_bytes, self._inode, self.whole = 0, None, False
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            self._inode, self.whole = self._present_inode(), True
            for line in file:
                self._used_bytes += len(line if line.endswith(b"\n") else line.rstrip(b"\0"))
                if fields := lines.parse_line(line):
                    yield _parsed(*fields)
                elif line.strip(b"\0\n"):
                    self.whole = False

    def add(self, added: Iterable[Revocation]) -> None:
        if self.is_replaced():
            raise FileExistsError(f"{self.path} was replaced, and has not been read since")
        for batch in batches(added):
            data = lines.as_lines(batch)
            lines.overwrite(self.path, data, self._used_bytes)
            self._used_bytes += len(data)
        with suppress(OSError):
            lines.reserve(self.path, self._used_bytes + SPARE_BYTES)
        if self._inode is None:
            self._inode = self._present_inode()
            sync_folder(self.path.parent)

    def is_replaced(self) -> bool:
        return self._present_inode() != self._inode

    def _present_inode(self) -> tuple[int, int] | None:
        try:
            found = self.path.stat()
        except FileNotFoundError:
            return None
        return found.st_dev, found.st_ino


def _parsed(
    kind: str, subject: str, item: str | None, day: str | None, *rest: object
) -> Revocation:
    return Revocation(Loss(kind), subject, item, date.fromisoformat(day) if day else None, *rest)  # type: ignore[arg-type]


class Copies:
    def __init__(
        self, record: Revocations, database: Database, folders: list[Path], runtime: Path | None
    ) -> None:
        """The first folder is the state folder."""
        self._record = record
        self._database = database
        self._lasting = [_Copy(folder) for folder in dict.fromkeys(folders)]
        self._all = [*self._lasting, *([_Copy(runtime)] if runtime else [])]
        self._lock = threading.RLock()
        self._copied_revision = 0
        record.watch(self._catch_up)

    @property
    def paths(self) -> list[Path]:
        return [copy.path for copy in self._all]

    @property
    def whole(self) -> bool:
        """Whether the state folder's copy was there and undamaged when it was last read."""
        return self._lasting[0].whole

    @property
    def waiting_outlives_reboot(self) -> bool:
        return any(self._record.waiting.keys() <= copy.has_waiting for copy in self._lasting)

    def read(self) -> list[Revocation]:
        """All that the copies hold. Where they differ, the state folder's counts."""
        found: dict[str, Revocation] = {}
        with self._lock:
            for copy in reversed(self._all):
                copy.in_step = False
                with suppress(OSError):
                    found |= {revocation.key: revocation for revocation in copy.read()}
        return list((self._record.waiting | found).values())

    def compare(self, database: Database) -> None:
        """Hold whatever a copy has and the database lacks, and add to the copies what they lack."""
        lacking: dict[str, Revocation] = {}
        with self._lock:
            with database.snapshot() as db:
                self._copied_revision = db.scalar(select(func.max(revocations.c.revision))) or 0
                for copy in reversed(self._all):
                    copy.in_step, digests = False, dict[str, int]()
                    with suppress(OSError):
                        found = unknown_among(db, _noting(copy.read(), digests))
                        lacking |= {revocation.key: revocation for revocation in found}
                        copy.has_waiting = lacking.keys() & digests.keys()
                        stored = read_revocations(db) if copy in self._lasting else ()
                        copy.add(r for r in stored if digests.get(r.key) != hash(r))
                        copy.in_step = True
            self._record.hold(lacking.values())

    def mend(self) -> None:
        """Take up a copy whose medium was away, full or exchanged."""
        with self._lock, suppress(OSError):
            present = (copy for copy in self._all if copy.path.parent.is_dir())
            if any(not copy.in_step or copy.is_replaced() for copy in present):
                self.compare(self._database)

    def _catch_up(self) -> None:
        with self._lock:
            waiting, stored = self._record.waiting, self._newly_stored()
            for copy in self._all:
                held = [r for key, r in waiting.items() if key not in copy.has_waiting]
                try:
                    if held or (stored and copy in self._lasting):
                        copy.add(chain(held, stored if copy in self._lasting else ()))
                    copy.has_waiting = set(waiting)
                except OSError:
                    copy.in_step = False

    def _newly_stored(self) -> list[Revocation]:
        with suppress(StoreError), self._database.snapshot() as db:
            newest = db.scalar(select(func.max(revocations.c.revision))) or 0
            stored = list(read_revocations(db, revocations.c.revision > self._copied_revision))
            self._copied_revision = newest
            return stored
        return []


def _noting(read: Iterable[Revocation], digests: dict[str, int]) -> Iterator[Revocation]:
    for revocation in read:
        digests[revocation.key] = hash(revocation)
        yield revocation
