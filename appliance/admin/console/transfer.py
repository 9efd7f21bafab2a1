"""Files over the serial line, by XMODEM."""

import logging
import time
from collections.abc import Iterable
from typing import BinaryIO

from xmodem import ACK, CAN, EOT, NAK, XMODEM

from appliance.admin.console.editor import CancelledError
from appliance.admin.console.line import Line
from appliance.admin.errors import CommandError, HangUpError
from appliance.admin.local import too_large

# While picocom asks for the file's name, our invitations queue up. sx then takes each for a
# refusal of its first block, and gives up after ten: this leaves 100 s to pick the file.
_START_WAIT_S = 10
# The library spends half of these on invitations, and half on offering plain checksums.
_TRIES = 20
_BYTE_WAIT_S = 3
_QUIET_S = 0.2
# rx empties its input just after it answers, and with it a block that comes too promptly.
_TURNAROUND_S = 0.005
_ANSWER_WAIT_S = 10
_LAST_ANSWER_WAIT_S = 1
MAX_SILENCE_S = 30
_CTRL_C = b"\x03"
_NOISE = b"\xff"

# It reports each second of waiting as an error.
logging.getLogger("xmodem").setLevel(logging.CRITICAL)


class _Chunks:
    """The part of a binary file that XMODEM reads from."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._held = bytearray()

    def read(self, size: int) -> bytes:
        while len(self._held) < size and (chunk := next(self._chunks, None)) is not None:
            self._held += chunk
        data = bytes(self._held[:size])
        del self._held[:size]
        return data


class Transfer:
    """One transfer. Ctrl-C cancels it, wherever that byte cannot be part of a block."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._begun = False
        self._last_sent = b""
        self._heard_at_s = time.monotonic()
        # XMODEM fills up its last block. Empty lines harm no CSV or JSON file; Ctrl-Z would.
        self._modem = XMODEM(self._get, self._put, mode="xmodem1k", pad=b"\n")

    def receive(self, name: str, into: BinaryIO, max_bytes: int) -> None:
        def check_size(*_: int) -> None:
            if into.tell() > max_bytes:
                raise too_large(name, max_bytes)

        self._run("recv", into, timeout=_BYTE_WAIT_S, callback=check_size)

    def send(self, chunks: Iterable[bytes]) -> None:
        self._run("send", _Chunks(chunks), timeout=_ANSWER_WAIT_S)

    def _run(self, direction: str, stream: object, **options: object) -> None:
        try:
            if not getattr(self._modem, direction)(stream, retry=_TRIES, quiet=True, **options):
                raise CommandError("the transfer failed or the file was empty; nothing was changed")
        except HangUpError:
            raise
        except Exception:
            if self._begun:
                self._line.write_bytes(CAN * 8)
            raise
        finally:
            # What is left of a broken transfer must never be run as commands, and the other
            # end's program needs a moment to hand the line back to the terminal.
            self._line.discard_input(quiet_s=0.4, at_most_s=10)
            self._line.stay_awake()
            self._line.write("\n")

    def _get(self, size: int, timeout: float = _START_WAIT_S) -> bytes | None:
        if self._last_sent == EOT:
            # Every block has arrived. lrzsz can flush its last answer away as it exits.
            return NAK if self._line.read_bytes(1, _LAST_ANSWER_WAIT_S) == NAK else ACK
        wait_s = timeout if self._begun or size > 1 else _START_WAIT_S
        data = self._line.read_bytes(size, wait_s)
        if not self._begun and data in (b"\r", b"\n"):
            # The end of the command's own line.
            data = self._line.read_bytes(size, wait_s)
        if data == EOT and self._begun and self._line.read_bytes(1, _QUIET_S):
            # A sender waits after its last byte, so this is a block that has lost its start.
            data = _NOISE
        # Left to itself, the library answers a cancel by sending the block again.
        awaits_answer = len(self._last_sent) > 1
        if data in (_CTRL_C, CAN) and (awaits_answer or not self._begun):
            raise CancelledError
        self._begun |= size > 1
        if data or not self._begun:
            self._heard_at_s = time.monotonic()
        elif time.monotonic() - self._heard_at_s > MAX_SILENCE_S:
            raise CommandError("the other end fell silent; nothing was changed")
        return data or None

    def _put(self, data: bytes, timeout: float = 0) -> int:
        if len(data) > 1:
            self._begun = True
            time.sleep(_TURNAROUND_S)
        self._last_sent = bytes(data)
        self._line.write_bytes(self._last_sent)
        return len(data)
