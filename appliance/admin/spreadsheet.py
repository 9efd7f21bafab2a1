"""Writing tables that a spreadsheet opens without running anything."""

import codecs
import csv
import io
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from appliance.admin.context import Context
from appliance.admin.reply import Reply, counted, done
from appliance.admin.wire import file_chunks
from appliance.store.batches import batches
from appliance.store.progress import Progress

_FORMULA_STARTS = "=+-@\t\r'"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_XMODEM_BLOCK_BYTES = 1024
_SHEET_ROWS = 1_000_000


def defused(cell: Any) -> Any:
    """An apostrophe in front makes a spreadsheet read a formula as text."""
    if type(cell) is str and cell[:1] in _FORMULA_STARTS and _FORMULA.match(cell):
        return "'" + cell
    return cell


def undefused(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def send_table(
    context: Context, name: str, header: Sequence[str], rows: Iterable[Iterable[Any]]
) -> Reply:
    """As xlsx if the name ends so, otherwise as CSV."""
    count = 0

    def cells() -> Iterator[list[Any]]:
        nonlocal count
        for row in rows:
            count += 1
            yield list(map(defused, row))

    if name.lower().endswith(".xlsx"):
        # A workbook is whole only at its end, and a transfer would time out waiting for that.
        with tempfile.TemporaryFile() as file:
            _write_xlsx(file, header, cells(), context.progress("rows written"))
            context.front.send_file(name, file_chunks(file))
    else:
        # Excel reads UTF-8 only after this mark.
        mark = [] if name == "-" else [codecs.BOM_UTF8]
        context.front.send_file(name, chain(mark, _csv_chunks(chain([list(header)], cells()))))
    return Reply(None) if name == "-" else done(f"Wrote {counted(count, 'row')}.", rows=count)


def _csv_chunks(rows: Iterator[list[Any]]) -> Iterator[bytes]:
    for batch in batches(rows):
        text = io.StringIO()
        csv.writer(text).writerows(batch)
        yield text.getvalue().encode()


def _write_xlsx(
    file: BinaryIO, header: Sequence[str], rows: Iterator[list[Any]], progress: Progress
) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook(write_only=True)
    try:
        (sheet := book.create_sheet()).append(header)
        for number, row in enumerate(rows, start=1):
            if number % _SHEET_ROWS == 0:
                (sheet := book.create_sheet()).append(header)
            sheet.append([ILLEGAL_CHARACTERS_RE.sub("", c) if type(c) is str else c for c in row])
            progress(1)
        book.save(file)
    finally:
        _remove_drafts(book)
    # Bytes after its end make a workbook look damaged, so leave XMODEM nothing to pad.
    padding = -file.tell() % _XMODEM_BLOCK_BYTES
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = b" " * padding
    file.seek(0)


def _remove_drafts(book: Any) -> None:
    """After a failure openpyxl leaves each sheet's rows, names and all, in a temporary file."""
    for sheet in book.worksheets:
        if sheet._writer:
            Path(sheet._writer.out).unlink(missing_ok=True)
        if not sheet.closed:
            with suppress(Exception):
                sheet.close()
