"""The backups that the device keeps: making, checking and expiring them."""

import re
import shutil
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from appliance.store import models
from appliance.store.backup.archive import Header, read_archive, write_archive
from appliance.store.backup.envelope import BackupError, backup_key, open_records
from appliance.store.device import DeviceStore
from appliance.store.files import PARTIAL_SUFFIX, replacing
from appliance.store.hands import template_context
from appliance.store.hashing import new_paper_secret
from appliance.store.progress import Progress, unwatched
from appliance.store.retention import DAY_S

SUFFIX = ".vgb"
SPARE_BYTES = 100 * 2**20
_STAMP = "%Y%m%d-%H%M%S"
# Format 1 had no serial number.
_NAME = re.compile(r"veingate-(?:([0-9]{6,})-)?([0-9]{8}-[0-9]{6})(\.vgb|\.damaged\.[a-z.-]+)")
_one_at_a_time = threading.Lock()


@dataclass(frozen=True, order=True)
class Kept:
    serial: int
    """The order of writing, which the clock cannot upset."""
    made_at: float
    path: Path


def renew_recovery_secret(store: DeviceStore) -> str:
    """Later backups need the new secret; earlier ones keep theirs."""
    secret = new_paper_secret(groups=6)
    with store.database.sole_writer():
        store.keyring.save(replace(store.keyring.keys, backup=backup_key(secret)))
    return secret


def own_key(store: DeviceStore) -> bytes:
    if key := store.keyring.keys.backup:
        return key
    raise BackupError("there is no recovery secret yet, so no backups; run 'backup secret'")


def kept_backups(store: DeviceStore) -> list[Kept]:
    """In the order in which they were written."""
    return [kept for kept in kept_files(store) if kept.path.suffix == SUFFIX]


def kept_files(store: DeviceStore) -> list[Kept]:
    """The backups, and the files of damaged databases."""
    found = []
    for path in store.backup_folder.glob("veingate-*"):
        if (named := _NAME.fullmatch(path.name)) and path.suffix != PARTIAL_SUFFIX:
            try:
                made = datetime.strptime(named[2], _STAMP).replace(tzinfo=UTC)
            except ValueError:
                continue
            found.append(Kept(int(named[1] or 0), made.timestamp(), path))
    return sorted(found)


def new_path(store: DeviceStore, suffix: str) -> Path:
    store.backup_folder.mkdir(mode=0o700, exist_ok=True)
    serial = max((kept.serial for kept in kept_files(store)), default=0) + 1
    stamp = datetime.fromtimestamp(store.clock.now_s(), UTC).strftime(_STAMP)
    return store.backup_folder / f"veingate-{serial:06}-{stamp}{suffix}"


def drop_serials(store: DeviceStore) -> None:
    """Name the files as format 1 does, or they would count as newer than all that it writes."""
    for kept in kept_files(store):
        kept.path.rename(kept.path.with_name(_NAME.sub(r"veingate-\2\3", kept.path.name)))


def make_backup(store: DeviceStore, progress: Progress = unwatched) -> Path:
    """Write a backup while the door runs, and read it back."""
    key = own_key(store)
    store.revocations.store_waiting()
    with _one_at_a_time:
        for leftover in store.backup_folder.glob(f"veingate-*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        path = new_path(store, SUFFIX)
        store.copies.mend()
        # A backup is smaller than the database, and must not be what fills the door's disk.
        if shutil.disk_usage(path.parent).free < store.path.stat().st_size + SPARE_BYTES:
            raise BackupError(
                f"too little room in {path.parent}; free some, or lower [store] backup_keep_days"
            )
        with replacing(path) as file:
            file.writelines(write_archive(store, key, progress))
            file.flush()
            _read_through(Path(file.name), key)
    return path


def inspect_backup(
    file: BinaryIO, key: bytes, progress: Progress = unwatched
) -> tuple[Header, Counter[str]]:
    """Read every row and decrypt every template; return the number of rows of each table."""
    header, batches = read_archive(file, key, progress)
    counts: Counter[str] = Counter()
    for table, rows in batches:
        counts[table.name] += len(rows)
        if table is models.hands:
            for row in rows:
                context = template_context(row["key"], row["person_key"])
                header.cipher.open(row["template"], context)
    return header, counts


def expire_backups(store: DeviceStore) -> int:
    """Delete the old files that were written before the newest backup that reads back whole."""
    files = kept_files(store)
    oldest_s = store.clock.older_than(store.settings.backup_keep_days * DAY_S)
    expired = _old_start(files, oldest_s, store.clock.now_s() + DAY_S)
    if expired:
        good = _newest_good(store, (kept for kept in reversed(files) if kept.path.suffix == SUFFIX))
        expired = [kept for kept in expired if good and kept < good]
    for kept in expired:
        kept.path.unlink()
    return len(expired)


def _old_start(files: list[Kept], oldest_s: float, latest_s: float) -> list[Kept]:
    """A file that a wrong clock stamped counts as no older than those written before it."""
    end = 0
    for place, kept in enumerate(files, 1):
        if kept.made_at < oldest_s:
            end = place
        elif kept.made_at < latest_s:
            break
    return files[:end]


def _newest_good(store: DeviceStore, newest_first: Iterable[Kept]) -> Kept | None:
    for kept in newest_first:
        try:
            _read_through(kept.path, own_key(store))
        except (BackupError, OSError):
            continue
        return kept
    return None


def _read_through(path: Path, key: bytes) -> None:
    with path.open("rb") as file:
        for _ in open_records(file, key):
            pass
