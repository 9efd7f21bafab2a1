"""The files of a damaged database, kept among the backups for whoever wants to salvage them.

No erasure can reach into them, so they are sealed as backups are, and expire with them.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from appliance.store.backup.envelope import open_records, seal_records
from appliance.store.backup.folder import SUFFIX, kept_files, new_path
from appliance.store.device import DeviceStore
from appliance.store.files import replacing

SEALED = ".sealed"
_RECORD_BYTES = 2**20


def set_aside(store: DeviceStore, key: bytes) -> None:
    """There may be no room, and that must not stand in the way of a working door."""
    log = Path(f"{store.path}-wal")
    with suppress(OSError):
        stem = new_path(store, ".damaged")
        for source, suffix in ((store.key_file, "keys"), (store.path, "db"), (log, "db-wal")):
            if source.exists():
                _seal(source, Path(f"{stem}.{suffix}{SEALED}"), key)


def seal_plain_files(store: DeviceStore, key: bytes) -> None:
    """Format 1 set them aside unsealed."""
    for kept in kept_files(store):
        if kept.path.suffix not in (SUFFIX, SEALED):
            _seal(kept.path, Path(f"{kept.path}{SEALED}"), key)
            kept.path.unlink()


def sealed_files(store: DeviceStore) -> list[Path]:
    return [kept.path for kept in kept_files(store) if kept.path.suffix == SEALED]


def unsealed(path: Path, key: bytes) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from open_records(file, key)


def _seal(source: Path, target: Path, key: bytes) -> None:
    with source.open("rb") as plain, replacing(target) as sealed:
        sealed.writelines(seal_records(iter(lambda: plain.read(_RECORD_BYTES), b""), key))
