"""A queue on the disk, for an update that must be fetched whole before any of it is applied."""

import os
import pickle
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

from appliance.store.cipher import KEY_BYTES, Cipher

_IN_MEMORY_BYTES = 2**20
_CONTEXT = "update from the site"

T = TypeVar("T")


class Spool(Generic[T]):
    """Sealed with a key that is never stored, so that no name outlives its erasure on the card."""

    def __init__(self, folder: Path) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115
        self._cipher = Cipher(os.urandom(KEY_BYTES))
        self._sizes: list[int] = []

    def add(self, item: T) -> None:
        self._sizes.append(self._file.write(self._cipher.seal(pickle.dumps(item), _CONTEXT)))

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        for size in self._sizes:
            yield pickle.loads(self._cipher.open(self._file.read(size), _CONTEXT))

    def close(self) -> None:
        self._file.close()
