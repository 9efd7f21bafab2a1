"""Room set aside for the events that the database cannot take, so that they outlive a restart."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from appliance.store import lines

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
        return list(filter(None, map(lines.parse_line, content.splitlines())))

    def reserve(self) -> None:
        with suppress(OSError):
            lines.reserve(self._path, SPOOL_BYTES)

    def add(self, rows: Iterable[dict[str, Any]]) -> None:
        if fitting := lines.as_lines(rows)[: SPOOL_BYTES - self._used_bytes]:
            start, self._used_bytes = self._used_bytes, self._used_bytes + len(fitting)
            with suppress(OSError):
                lines.overwrite(self._path, fitting, start)

    def clear(self) -> None:
        if self._used_bytes:
            with suppress(OSError):
                lines.overwrite(self._path, bytes(self._used_bytes), 0)
            self._used_bytes = 0
            # The disk may have been full from the start.
            self.reserve()
