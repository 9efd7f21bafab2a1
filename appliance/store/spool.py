"""Room set aside for the events that the database cannot take, so that they outlive a restart.

The file is allocated beforehand and overwritten in place, which a full disk still allows. Each
line is a checksum and an event's JSON; zeros follow the last.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

SPOOL_BYTES = 2 * 2**20


class Spool:
    """Never raises: what cannot be written here waits in memory alone."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._used_bytes = 0

    def read(self) -> list[dict[str, Any]]:
        """What the last run left, but for a line that a power cut tore."""
        content = b""
        with suppress(OSError):
            content = self._path.read_bytes().rstrip(b"\0")
        self._used_bytes = len(content)
        lines = (line.partition(b" ") for line in content.splitlines())
        return [json.loads(text) for checksum, _, text in lines if checksum == _checksum(text)]

    def reserve(self) -> None:
        with suppress(OSError), self._opened() as descriptor:
            os.posix_fallocate(descriptor, 0, SPOOL_BYTES)

    def add(self, rows: Iterable[dict[str, Any]]) -> None:
        texts = (json.dumps(row, separators=(",", ":")).encode() for row in rows)
        lines = b"".join(b"\n%s %s" % (_checksum(text), text) for text in texts)
        if fitting := lines[: SPOOL_BYTES - self._used_bytes]:
            start, self._used_bytes = self._used_bytes, self._used_bytes + len(fitting)
            self._overwrite(fitting, start)

    def clear(self) -> None:
        if self._used_bytes:
            self._overwrite(bytes(self._used_bytes), 0)
            self._used_bytes = 0
            # The disk may have been full from the start.
            self.reserve()

    def _overwrite(self, data: bytes, start: int) -> None:
        with suppress(OSError), self._opened() as descriptor:
            os.pwrite(descriptor, data, start)
            os.fsync(descriptor)

    @contextmanager
    def _opened(self) -> Iterator[int]:
        descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            yield descriptor
        finally:
            os.close(descriptor)


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text)
