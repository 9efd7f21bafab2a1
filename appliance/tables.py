"""Reads tables as people save them: CSV with any usual separator, or an xlsx workbook."""

import csv
import io
import marshal
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from appliance.errors import VeingateError

MAX_BYTES = 32 * 2**20
MAX_ROWS = 100_000
MAX_COLUMNS = 200
MAX_CELLS = 2_000_000
MAX_LINE_CHARS = 2**20
# A whole sheet of Excel, all of whose rows may be saved though they are empty.
LAST_ROW_NUMBER = 2**20
# Room for a title and notes above the header.
HEADER_SEARCH_ROWS = 50
SEPARATORS = ",;\t|"
_ZIP_MAGIC = b"PK\x03\x04"
_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"

_Numbered = tuple[int, list[str]]


class TableError(VeingateError):
    """The file is not a table with the columns that were asked for."""


@dataclass(frozen=True)
class Row:
    """`number` is the row as a spreadsheet shows it; `cells` has every named column, trimmed."""

    number: int
    cells: dict[str, str]


class Rows(Sequence[Row]):
    """Packed, since a row of strings takes several times the memory of its text."""

    def __init__(self, columns: list[str], packed: list[bytes]) -> None:
        self._columns = columns
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: int) -> Row:  # type: ignore[override]
        number, *cells = marshal.loads(self._packed[index])
        return Row(number, dict(zip(self._columns, cells, strict=True)))


def read_table(
    data: bytes,
    name: str,
    required: Sequence[str],
    progress: Callable[[int], None] = lambda rows: None,
) -> Rows:
    """Return the rows below the first row that names all the `required` columns.

    Headers are lower-cased, with `_` for spaces and hyphens. `name` is only used in messages.
    """
    if len(data) > MAX_BYTES:
        raise TableError(f"{name} is larger than {MAX_BYTES // 2**20} MB; split it")
    if data.startswith(_OLD_EXCEL_MAGIC):
        raise TableError(f"{name} is an .xls or password-protected workbook; save it as xlsx")
    try:
        readings = _sheets(data, name) if data.startswith(_ZIP_MAGIC) else _splittings(data)
        return _body(*_find_header(readings, required), progress)
    except UnicodeDecodeError as error:
        raise TableError(f"{name} is not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from error
    except _LayoutError as error:
        raise TableError(f"{name}: {error}") from error


class _LayoutError(Exception):
    pass


def _find_header(
    readings: Iterable[Iterator[_Numbered]], required: Sequence[str]
) -> tuple[list[str], Iterator[_Numbered]]:
    closest: set[str] = set()
    too_wide = False
    for rows in readings:
        for _, cells in islice(rows, HEADER_SEARCH_ROWS):
            if len(cells) > MAX_COLUMNS:
                too_wide = True
                continue
            header = [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]
            found = set(required) & set(header)
            if len(found) == len(set(required)) and any(header):
                return header, rows
            closest = max(closest, found, key=len)
    if too_wide:
        raise _LayoutError(f"it has more than {MAX_COLUMNS} columns")
    missing = ", ".join(column for column in required if column not in closest)
    raise _LayoutError(
        f"no header row names the columns {', '.join(required)} (missing: {missing})"
    )


def _body(header: list[str], rows: Iterator[_Numbered], progress: Callable[[int], None]) -> Rows:
    places = {column: place for place, column in enumerate(header) if column}
    for column in places:
        if header.count(column) > 1:
            raise _LayoutError(f"the column {column!r} appears twice")
    body: list[bytes] = []
    max_rows, text_bytes = min(MAX_ROWS, MAX_CELLS // len(places)), 0
    for number, raw in rows:
        progress(1)
        if number > LAST_ROW_NUMBER:
            raise _LayoutError(f"it goes on past row {LAST_ROW_NUMBER:,}")
        cells = [cell.strip() for cell in raw]
        if not any(cells):
            continue
        if len(body) == max_rows:
            raise _LayoutError(f"it has more than {max_rows:,} rows of this width; split it")
        # A workbook stores a text once, however many cells show it.
        if (text_bytes := text_bytes + len("".join(cells).encode())) > MAX_BYTES:
            raise _LayoutError(f"it holds more than {MAX_BYTES // 2**20} MB of text; split it")
        if any(cells[len(header) :]):
            raise _LayoutError(
                f"row {number} has more cells than the header; quote cells that hold the separator"
            )
        cells += [""] * (len(header) - len(cells))
        body.append(marshal.dumps([number, *(cells[place] for place in places.values())]))
    return Rows(list(places), body)


def _too_long(number: int) -> _LayoutError:
    return _LayoutError(f"row {number} is over {MAX_LINE_CHARS:,} characters long")


def _splittings(data: bytes) -> Iterator[Iterator[_Numbered]]:
    """The text split by each separator in turn; the header shows which one is right."""
    # XMODEM pads a file with Ctrl-Z.
    content = data.rstrip(b"\x1a")
    for separator in SEPARATORS:
        yield _csv_rows(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline=""), separator)


def _csv_rows(text: io.TextIOBase, separator: str) -> Iterator[_Numbered]:
    ended, row_chars = False, 0

    def lines() -> Iterator[str]:
        nonlocal ended, row_chars
        while line := text.readline(MAX_LINE_CHARS + 1):
            if (row_chars := row_chars + len(line)) > MAX_LINE_CHARS:
                raise _too_long(number + 1)
            yield line
        ended = True

    number = 0
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            number, row_chars = number + 1, 0
            # Only a row that is still inside quotes makes the reader look past the last line.
            if ended:
                raise _LayoutError(f"row {number} opens a quote that is never closed")
            yield number, cells
    except csv.Error as error:
        raise _LayoutError(f"row {number + 1} cannot be read: {error}") from error


def _sheets(data: bytes, name: str) -> Iterator[Iterator[_Numbered]]:
    from appliance.workbook import sheet_rows, visible_sheets

    try:
        sheets = visible_sheets(data)
    except Exception as error:
        raise TableError(f"{name} cannot be read as an xlsx workbook: {error}") from error
    return (_checked_rows(sheet.title, sheet_rows(sheet)) for sheet in sheets)


def _checked_rows(title: str, rows: Iterator[_Numbered]) -> Iterator[_Numbered]:
    try:
        for number, cells in rows:
            if sum(map(len, cells)) > MAX_LINE_CHARS:
                raise _too_long(number)
            yield number, cells
    except _LayoutError:
        raise
    except Exception as error:
        raise _LayoutError(f"the sheet {title!r} is damaged: {error}") from error
