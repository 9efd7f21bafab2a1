"""Remembers a lockdown across restarts, as an empty file: that needs no database and no space."""

import errno
import os
from contextlib import suppress
from pathlib import Path

from appliance.errors import VeingateError
from appliance.store.files import sync_folder

MARKER = "lockdown"
_NO_LOCKDOWN = "no-lockdown"


class LockdownMarker:
    """A second marker, in the `runtime` folder, serves while the disk is read-only."""

    def __init__(self, state_dir: Path, runtime: Path | None) -> None:
        self._state_dir = state_dir
        self._runtime = runtime

    def recall(self) -> bool:
        """A disk that is read-only at boot may have missed a lockdown, so doubt locks the door."""
        on = self._is_on_disk() or self._is_in_memory(MARKER)
        on = on or (not self._is_in_memory(_NO_LOCKDOWN) and self._is_read_only())
        self._keep_in_memory(on)
        return on

    def remember(self, on: bool) -> None:
        self._keep_in_memory(on)
        try:
            self._save(on)
        except OSError as error:
            undone_by = "a reboot" if on and self._is_in_memory(MARKER) else "a restart"
            raise VeingateError(
                f"lockdown is {'on' if on else 'off'}, but {undone_by} may undo that, "
                f"since it could not be saved: {error.strerror}"
            ) from error

    def mend(self) -> None:
        """Save a lockdown that the disk could not take when it began."""
        if self._is_in_memory(MARKER) and not self._is_on_disk():
            with suppress(OSError):
                self._save(True)

    def _save(self, on: bool) -> None:
        _mark(self._state_dir / MARKER, on)
        sync_folder(self._state_dir)

    def _keep_in_memory(self, on: bool) -> None:
        if self._runtime:
            with suppress(OSError):
                _mark(self._runtime / MARKER, on)
                _mark(self._runtime / _NO_LOCKDOWN, not on)

    def _is_in_memory(self, name: str) -> bool:
        return self._runtime is not None and (self._runtime / name).exists()

    def _is_on_disk(self) -> bool:
        try:
            (self._state_dir / MARKER).stat()
        except OSError as error:
            return not isinstance(error, FileNotFoundError)
        return True

    def _is_read_only(self) -> bool:
        try:
            os.utime(self._state_dir)
        except OSError as error:
            return error.errno == errno.EROFS
        return False


def _mark(path: Path, present: bool) -> None:
    if present:
        path.touch()
    else:
        path.unlink(missing_ok=True)
