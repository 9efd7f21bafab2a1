"""The admin's own computer as a front: its terminal and its files."""

import getpass
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from appliance.admin.errors import CommandError
from appliance.admin.wire import file_chunks
from appliance.store.files import replacing
from appliance.store.progress import PROGRESS_EVERY_S


def too_large(name: str, max_bytes: int) -> CommandError:
    return CommandError(f"{name} is larger than {max_bytes // 2**20:,} MB")


class LocalFront:
    """Questions go to standard error. A script answers them on standard input, a line each."""

    width: int | None = None

    def __init__(self, interactive: bool = False) -> None:
        self.interactive = interactive

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def ask(self, prompt: str, *, secret: bool = False) -> str:
        if secret and sys.stdin.isatty():
            return getpass.getpass(prompt)
        if sys.stdin.isatty():
            print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise CommandError(f"standard input has no answer to {prompt.strip()!r}")
        return line.rstrip("\r\n")

    def read_file(self, name: str, max_bytes: int) -> Iterator[bytes]:
        try:
            with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
                if name != "-" and Path(name).stat().st_size > max_bytes:
                    raise too_large(name, max_bytes)
                size = 0
                for chunk in file_chunks(file):
                    if (size := size + len(chunk)) > max_bytes:
                        raise too_large(name, max_bytes)
                    yield chunk
        except OSError as error:
            raise CommandError(f"cannot read {name}: {error.strerror}") from error

    def receive_file(self, name: str, into: BinaryIO, max_bytes: int) -> None:
        into.writelines(self.read_file(name, max_bytes))

    def send_file(self, name: str, chunks: Iterable[bytes]) -> None:
        try:
            with _output(name) as file:
                file.writelines(chunks if name == "-" else self._counting(chunks))
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(f"cannot write {name}: {error.strerror}") from error

    def _counting(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        size, due_s = 0, time.monotonic() + PROGRESS_EVERY_S
        for chunk in chunks:
            size += len(chunk)
            if time.monotonic() >= due_s:
                due_s = time.monotonic() + PROGRESS_EVERY_S
                self.say(f"{size / 1e6:,.0f} MB written...")
            yield chunk


@contextmanager
def _output(name: str) -> Iterator[BinaryIO]:
    path = Path(name)
    if name == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    else:
        with replacing(path.resolve()) as file:
            yield file
