"""Notices a database that has fallen behind the changes that it acknowledged.

SQLite takes a damaged or missing write-ahead log for one that ends there, and says nothing. So
each write raises a count in the database, which is copied to a file once it is committed.
"""

import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from appliance.store import lines
from appliance.store.database import Database
from appliance.store.own_values import OwnValues

FILE_NAME = "commits"
COUNT = "commits"
# Two places in different sectors, used in turn, so that a torn write leaves the other.
_SLOT_BYTES = 4096
_RAISE = (
    f"INSERT INTO device VALUES ('{COUNT}', 1)"
    " ON CONFLICT (name) DO UPDATE SET value = value + 1 RETURNING value"
)


class CommitCount:
    def __init__(self, state: Path, database: Database) -> None:
        self.path = state / FILE_NAME
        self._database = database
        self._lock = threading.Lock()
        self._noted = 0
        database.begin_each_write_with(self._raise)

    def acknowledged(self) -> int:
        try:
            content = self.path.read_bytes()
        except OSError:
            return 0
        slots = (content[:_SLOT_BYTES], content[_SLOT_BYTES:])
        return max(lines.parse_line(slot) or 0 for slot in slots)

    def lost(self, opened: OwnValues) -> int:
        """How many acknowledged changes a database that has just been opened lacks."""
        self._noted = int(opened.get(COUNT) or 0)
        return max(0, self.acknowledged() - self._noted)

    def _raise(self, db: Connection) -> None:
        count = int(db.exec_driver_sql(_RAISE).scalar_one())
        self._database.after_commit(partial(self._note, count))

    def _note(self, count: int) -> None:
        with self._lock, suppress(OSError):
            if count > self._noted:
                self._noted, slot = count, lines.as_lines([count]).ljust(_SLOT_BYTES, b"\0")
                if self.acknowledged() > count:
                    # The loss has been reported by now, so the count starts again from here.
                    lines.overwrite(self.path, slot * 2, 0)
                else:
                    lines.overwrite(self.path, slot, count % 2 * _SLOT_BYTES)
