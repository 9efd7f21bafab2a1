"""Adds a backup's events to the log, which a restore never replaces."""

from typing import Any

from sqlalchemy import Connection, select

from appliance.store.batches import execute_each
from appliance.store.models import chains, events


class LogMerge:
    """Takes the chains that the log lacks, and the newer ends of other databases' chains."""

    def __init__(self, db: Connection, own_origin: str) -> None:
        self._db = db
        self._own_origin = own_origin
        self.heads = {row.origin: row for row in db.execute(select(chains))}
        """As they were before."""
        self.last_seqs: dict[str, int] = {}
        """Those of the backup."""
        self._offered: dict[str, dict[str, Any]] = {}
        self._extended: set[str] = set()

    def add_chains(self, rows: list[dict[str, Any]]) -> None:
        self._offered |= {row["origin"]: row for row in rows}
        self.last_seqs |= {row["origin"]: row["last_seq"] for row in rows}
        execute_each(self._db, chains.insert(), (r for r in rows if r["origin"] not in self.heads))

    def add_events(self, rows: list[dict[str, Any]]) -> None:
        execute_each(self._db, events.insert(), [row for row in rows if self._is_new(row)])

    def _is_new(self, event: dict[str, Any]) -> bool:
        origin = event["origin"]
        if (head := self.heads.get(origin)) is None or origin in self._extended:
            return True
        joins = (event["seq"], event["hash"]) == (head.last_seq, head.last_hash)
        if joins and not origin.startswith(self._own_origin):
            self._extended.add(origin)
            end = {name: self._offered[origin][name] for name in ("last_seq", "last_hash")}
            self._db.execute(chains.update().filter_by(origin=origin), end)
        return False
