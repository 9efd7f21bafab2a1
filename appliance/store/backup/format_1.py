"""The step that brings a backup's rows from format 1 to format 2."""

from collections.abc import Iterator
from typing import Any

from appliance.store.revocations.format_1 import from_row

Rows = list[dict[str, Any]]


def upgrade_rows(table: str, rows: Rows, door: str) -> Iterator[tuple[str, Rows]]:
    if table in ("erasures", "local_suspensions", "site_outbox"):
        found = filter(None, (from_row(table, row, door) for row in rows))
        yield "revocations", [r._asdict() | {"revision": 0, "at_site": False} for r in found]
    if table == "site_outbox":
        yield table, [row for row in rows if row["kind"] == "enrolled"]
    elif table == "hands":
        yield table, [row | {"edition": 1} for row in rows]
    elif table not in ("erasures", "local_suspensions"):
        yield table, rows
