"""Files of checksummed JSON lines, written in place.

Their room is allocated beforehand, so a full disk still takes them. Zeros follow the last line.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_encode = json.JSONEncoder(separators=(",", ":"), default=str).encode


def as_lines(values: Iterable[Any]) -> bytes:
    """Each starts with its line break, so one that a power cut tore spoils no other."""
    texts = (_encode(value).encode() for value in values)
    return b"".join(b"\n%s %s" % (_checksum(text), text) for text in texts)


def parse_line(line: bytes) -> Any:
    """None if it is damaged."""
    checksum, _, text = line.strip(b"\0\n").partition(b" ")
    return json.loads(text) if text and checksum == _checksum(text) else None


def reserve(path: Path, size: int) -> None:
    with _opened(path) as descriptor:
        os.posix_fallocate(descriptor, 0, size)


def overwrite(path: Path, data: bytes, start: int) -> None:
    with _opened(path) as descriptor:
        while data:
            written = os.pwrite(descriptor, data, start)
            data, start = data[written:], start + written
        os.fdatasync(descriptor)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text)
