"""A backup's content: a header, then each table's rows in batches, as compressed JSON.

Rows are read from one snapshot and never touch the disk unencrypted.
"""

import base64
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any, BinaryIO

from sqlalchemy import Connection, Date, LargeBinary, Table, select

from appliance.store import models
from appliance.store.accounts import Book
from appliance.store.backup import format_1
from appliance.store.backup.envelope import (
    MAX_RECORD_BYTES,
    BackupError,
    open_records,
    seal_records,
)
from appliance.store.cipher import Cipher
from appliance.store.device import DeviceStore
from appliance.store.migrate import FORMATS, SCHEMA_VERSION
from appliance.store.progress import Progress

_BATCH_ROWS = 500
_TEMPLATE_BATCH_ROWS = 20

# Each brings the rows of its format to the next.
_STEPS = {"1": format_1.upgrade_rows}

Rows = list[dict[str, Any]]
Batch = tuple[Table, Rows]


@dataclass(frozen=True)
class Header:
    format: str
    made_at: int
    door: str
    origin: str
    keys: tuple[bytes, ...] = field(repr=False)
    cipher: Cipher
    """Opens the templates and secrets inside."""
    accounts: Book


def write_archive(store: DeviceStore, key: bytes, progress: Progress) -> Iterator[bytes]:
    return seal_records(_records(store, progress), key)


def _records(store: DeviceStore, progress: Progress) -> Iterator[bytes]:
    with store.database.snapshot() as db:
        # With no writer at work, the keys are those of the snapshot, which this read begins.
        with store.database.sole_writer():
            own = {row.name: row.value for row in db.execute(select(models.device))}
            keys = store.keyring.keys.templates
        yield _pack(
            {
                "schema": SCHEMA_VERSION,
                "made_at": int(store.clock.now_s()),
                "door": own["door"],
                "origin": own["origin"],
                "keys": [key.hex() for key in keys],
                "accounts": store.accounts.book.model_dump(exclude={"failures"}),
            }
        )
        for table in dict.fromkeys([models.revocations, *models.metadata.sorted_tables]):
            yield from _table_records(db, table, progress)


def _table_records(db: Connection, table: Table, progress: Progress) -> Iterator[bytes]:
    templates = table is models.hands
    size = _TEMPLATE_BATCH_ROWS if templates else _BATCH_ROWS
    for rows in db.execute(select(table).execution_options(yield_per=size)).partitions():
        columns = dict(zip(table.c.keys(), zip(*rows, strict=True), strict=True))
        progress(len(rows))
        # Ciphertext does not compress.
        yield _pack({"table": table.name, "columns": columns}, level=0 if templates else 1)


def _pack(record: dict[str, Any], level: int = 1) -> bytes:
    return zlib.compress(
        json.dumps(record, default=_as_text, separators=(",", ":")).encode(), level
    )


def _as_text(value: bytes | date) -> str:
    return value.isoformat() if isinstance(value, date) else base64.b64encode(value).decode()


def read_archive(file: BinaryIO, key: bytes, progress: Progress) -> tuple[Header, Iterator[Batch]]:
    """Damage may show only at the last batch, so use them inside a transaction."""
    records = open_records(file, key)
    try:
        first = _unpack(next(records))
        if first["schema"] not in FORMATS:
            raise BackupError(f"the backup has format {first['schema']}, from a newer release")
        keys = tuple(map(bytes.fromhex, first["keys"]))
        made = (first["schema"], int(first["made_at"]), first["door"], first["origin"])
        header = Header(*made, keys, Cipher(*keys), Book.model_validate(first["accounts"]))
    except (*_MALFORMED, StopIteration) as error:
        raise BackupError("the backup's header is malformed") from error
    return header, _batches(records, header, progress)


_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error)
_FROM_TEXT: dict[type, Callable[[str], Any]] = {
    Date: date.fromisoformat,
    LargeBinary: base64.b64decode,
}


def _unpack(record: bytes) -> dict[str, Any]:
    return json.loads(zlib.decompressobj().decompress(record, MAX_RECORD_BYTES))


def _batches(records: Iterator[bytes], header: Header, progress: Progress) -> Iterator[Batch]:
    for record in records:
        for table, rows in _upgraded(record, header):
            yield table, rows
            progress(len(rows))


def _upgraded(record: bytes, header: Header) -> list[Batch]:
    try:
        content = _unpack(record)
        columns = content["columns"]
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        found = [(content["table"], rows)]
        for old in FORMATS[FORMATS.index(header.format) : -1]:
            found = [new for batch in found for new in _STEPS[old](*batch, header.door)]
        return [_typed(models.metadata.tables[name], rows) for name, rows in found if rows]
    except _MALFORMED as error:
        raise BackupError("the backup's rows are malformed") from error


def _typed(table: Table, rows: Rows) -> Batch:
    if rows[0].keys() != set(table.c.keys()):
        raise LookupError("other columns")
    for column in table.c:
        if convert := _FROM_TEXT.get(type(column.type)):
            for row in rows:
                if (text := row[column.name]) is not None:
                    row[column.name] = convert(text)
    return table, rows
