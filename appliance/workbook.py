"""Reads an xlsx workbook's sheets as text, in bounded memory."""

import io
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import IO, Any
from xml.parsers import expat

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet._reader import WorkSheetParser  # type: ignore[attr-defined]

MAX_UNPACKED_BYTES = 128 * 2**20
MAX_PARTS = 10_000
MAX_HELD_BYTES = 96 * 2**20
# About what openpyxl keeps of each, besides its text. Of a row it keeps only the empty shell.
_ELEMENT_BYTES = 600
_ATTRIBUTE_BYTES = 100
_ROW_BYTES = 88
_SHARED_STRING_BYTES = 160
_PART_MAGIC = b"PK\x01\x02"


def visible_sheets(data: bytes) -> list[Any]:
    """This and `sheet_rows` pass on whatever the zip and XML parsers raise."""
    if data.count(_PART_MAGIC) > MAX_PARTS:
        raise ValueError(f"it has more than {MAX_PARTS:,} parts")
    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    reader.archive = _WeighedArchive(data)
    try:
        reader.read()
    except ValueError as error:
        # openpyxl puts three lines of its own in place of the cause.
        raise error.__cause__ or error from None
    return [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]


def sheet_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Each stored row's number, and its cells up to the last that holds something."""
    # `iter_rows` keeps every row's format, and fills in every cell up to a last formatted one.
    book = sheet.parent
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for number, cells in parser.parse():
            parser.row_dimensions.clear()
            filled = [ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] is not None]
            texts = {cell.column: text for cell in filled if (text := _as_shown(cell))}
            yield number, [texts.get(place + 1, "") for place in range(max(texts, default=0))]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # A format such as 00000 is how a spreadsheet keeps a number's leading zeros.
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    return str(value)


class _WeighedArchive(zipfile.ZipFile):
    """Parsed XML takes up to 200 times its size, so each part is weighed before it is opened."""

    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        if sum(member.file_size for member in self.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB")
        self._held_bytes = 0
        self._weighed: set[str] = set()

    def open(self, name: Any, *_: Any, **__: Any) -> IO[bytes]:
        self._weigh(name, streamed=True)
        return super().open(name)

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        self._weigh(name, streamed=False)
        with super().open(name) as part:
            # With no size, zipfile unpacks all there is before it trusts the stated one.
            return part.read(self.getinfo(name).file_size)

    def _weigh(self, name: str, streamed: bool) -> None:
        if name not in self._weighed:
            self._weighed.add(name)
            with super().open(name) as part:
                self._held_bytes = _add_weight(self._held_bytes, part, streamed)


def _add_weight(held_bytes: int, part: IO[bytes], streamed: bool) -> int:
    outside_bytes = text_bytes = 0
    shells = {"row": _ROW_BYTES, "si": _SHARED_STRING_BYTES} if streamed else {}

    def start(tag: str, attributes: list[str]) -> None:
        nonlocal held_bytes, outside_bytes, text_bytes
        if tag.rpartition(":")[2] in shells:
            outside_bytes, text_bytes = held_bytes, 0
        held_bytes += _ELEMENT_BYTES + _ATTRIBUTE_BYTES * len(attributes) // 2

    def text(content: str) -> None:
        nonlocal held_bytes, text_bytes
        size = len(content) if content.isascii() else 4 * len(content)
        held_bytes, text_bytes = held_bytes + size, text_bytes + size

    def end(tag: str) -> None:
        nonlocal held_bytes
        if (name := tag.rpartition(":")[2]) in shells:
            held_bytes = outside_bytes + shells[name] + text_bytes * (name == "si")

    def doctype(*_: object) -> None:
        raise ValueError("it declares a document type, which no workbook does")

    parser = expat.ParserCreate()
    parser.ordered_attributes = parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, doctype
    while chunk := part.read(2**16):
        parser.Parse(chunk)
        if held_bytes > MAX_HELD_BYTES:
            raise ValueError(
                f"its styles, links and texts would take over {MAX_HELD_BYTES // 2**20} MB of "
                "memory; save the sheet as 'CSV UTF-8'"
            )
    return held_bytes
