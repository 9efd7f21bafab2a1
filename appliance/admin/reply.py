"""A command's result, as JSON and as text that is safe to send to a terminal."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len, chop_cells

from appliance.store.batches import batches
from appliance.store.fields import is_visible

_GAP = "  "
_NARROWEST_COLUMN = 8
_to_json = json.JSONEncoder(default=str).encode


@dataclass(frozen=True)
class Reply:
    """`data` is the JSON. The text shows `rows` (under `header`, if any) and then `text`."""

    data: Any
    text: str = ""
    rows: Sequence[Mapping[str, Any]] = ()
    columns: Sequence[str] = ()
    header: bool = True
    failure: str | None = None
    """One line; it makes `veingate admin` exit with 1 after showing the rest."""

    def output(self, as_json: bool) -> str:
        return "".join(self.pieces(as_json))

    def pieces(self, as_json: bool) -> Iterator[str]:
        """What `veingate admin` prints. With no `data`, a file has already been printed."""
        if as_json and self.data is not None:
            yield from _json_pieces(self.data)
            yield "\n"
        else:
            yield from ("\n".join(lines) + "\n" for lines in batches(self.lines(None)))

    def lines(self, width: int | None) -> Iterator[str]:
        if self.rows:
            cells = [[spell(row[column]) for column in self.columns] for row in self.rows]
            titles = [[column.replace("_", " ").upper() for column in self.columns]]
            yield from _table(titles * self.header + cells, width)
        yield from text_lines(self.text, width)


def _json_pieces(data: Any) -> Iterator[str]:
    """An iterator becomes a list. `iterencode` has no such, and takes several times as long."""
    if isinstance(data, dict) and data:
        for place, (key, value) in enumerate(data.items()):
            yield f"{', ' if place else '{'}{_to_json(str(key))}: "
            yield from _json_pieces(value)
        yield "}"
    elif isinstance(data, list | Iterator):
        yield "["
        for place, batch in enumerate(batches(data)):
            yield ", " * bool(place) + _to_json(batch)[1:-1]
        yield "]"
    else:
        yield _to_json(data)


def done(text: str, **data: Any) -> Reply:
    return Reply({"message": text, **data}, text)


def listing(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], text: str = "") -> Reply:
    """The JSON is the list, with all of each row's keys."""
    return Reply(rows, text, rows, columns)


def details(data: Any, shown: Mapping[str, Any], text: str = "") -> Reply:
    rows = [{"label": label.replace("_", " "), "value": value} for label, value in shown.items()]
    return Reply(data, text, rows, ("label", "value"), header=False)


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def spell(value: Any) -> str:
    if isinstance(value, str):
        return inert(value) or "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(spell, value)) or "-"
    return "-" if value is None else str(value)


def inert(text: str) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    if text.isprintable():
        return text
    return "".join(c if is_visible(c) else ascii(c)[1:-1] for c in text)


def text_lines(text: str, width: int | None) -> Iterator[str]:
    for line in text.split("\n") if text else ():
        yield from _wrapped(inert(line), width)


def _wrapped(text: str, width: int | None) -> list[str]:
    if width is None or cell_len(text) <= width:
        return [text]
    indent = " " * min(len(text) - len(text.lstrip()), width // 2)
    lines = textwrap.wrap(text, width, subsequent_indent=indent, break_on_hyphens=False)
    return [piece for line in lines for piece in chop_cells(line, width)]


def _cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _table(rows: list[list[str]], width: int | None) -> Iterator[str]:
    """The widest columns give way first, and their cells wrap."""
    natural = [max(map(_cells, column)) for column in zip(*rows, strict=True)]
    widths = list(natural)
    room = width - len(_GAP) * (len(widths) - 1) if width else sum(widths)
    while sum(widths) > room and max(widths) > _NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1
    plain = _GAP.join(f"{{:{width}}}" for width in widths).format
    for row in rows:
        if widths == natural and (line := plain(*row)).isascii():
            yield line.rstrip()
            continue
        parts = (
            [row] if widths == natural else zip_longest(*map(_wrapped, row, widths), fillvalue="")
        )
        for part in parts:
            padded = [c + " " * (w - _cells(c)) for c, w in zip(part, widths, strict=True)]
            yield _GAP.join(padded).rstrip()
