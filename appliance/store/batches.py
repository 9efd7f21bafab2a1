"""Working through many rows in little memory."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable

from appliance.store.progress import Progress, unwatched

BATCH_ROWS = 1000

_Item = TypeVar("_Item")


def batches(items: Iterable[_Item], size: int = BATCH_ROWS) -> Iterator[list[_Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def execute_each(
    db: Connection,
    statement: Executable,
    rows: Iterable[dict[str, Any]],
    progress: Progress = unwatched,
) -> None:
    """Given all rows at once, SQLAlchemy holds several copies; given none, it runs once anyway."""
    for batch in batches(rows):
        db.execute(statement, batch)
        progress(len(batch))
