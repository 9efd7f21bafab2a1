"""The local socket. Only the daemon's user and root can reach it, and they act as an owner."""

import logging
import os
import select
import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import BinaryIO, Self

from appliance.admin.context import Appliance, Context
from appliance.admin.dispatch import run
from appliance.admin.errors import CommandError, HangUpError, UsageError
from appliance.admin.local import too_large
from appliance.admin.memory import give_back
from appliance.admin.reply import inert, text_lines
from appliance.admin.wire import FORMAT, SOCKET_NAME, Wire, socket_address
from appliance.errors import VeingateError
from appliance.store.batches import batches

MAX_CLIENTS = 16
FIRST_MESSAGE_WAIT_S = 10
_REBIND_S = 5
_LARGE_JOB_S = 0.1
_LINES_A_FRAME = 20

logger = logging.getLogger(__name__)


class SocketFront:
    width: int | None = None

    def __init__(self, wire: Wire, interactive: bool) -> None:
        self._wire = wire
        self.interactive = interactive

    def say(self, text: str) -> None:
        for lines in batches(text_lines(text, None), _LINES_A_FRAME):
            self._wire.send(say="\n".join(lines))

    def ask(self, prompt: str, *, secret: bool = False) -> str:
        self._wire.send(ask=inert(prompt), secret=secret)
        answer = self._wire.receive().get("answer")
        if not isinstance(answer, str):
            raise HangUpError
        return answer.encode(errors="replace").decode()

    def receive_file(self, name: str, into: BinaryIO, max_bytes: int) -> None:
        self._wire.send(read=name, max_bytes=max_bytes)
        for chunk in self._wire.receive_chunks():
            into.write(chunk)
            if into.tell() > max_bytes:
                raise too_large(name, max_bytes)
        if not self._wire.receive().get("whole"):
            raise HangUpError

    def send_file(self, name: str, chunks: Iterable[bytes]) -> None:
        self._wire.send(write=name)
        self._wire.send_chunks(chunks)
        self._wire.send(whole=True)
        if not self._wire.receive().get("saved"):
            raise HangUpError


class AdminSocket:
    """Serves from entry to exit, with a thread for each client."""

    def __init__(self, appliance: Appliance) -> None:
        self._appliance = appliance
        self._address = appliance.store.state / SOCKET_NAME
        # A read-only disk takes no new socket, but keeps a link to one in memory.
        self._path = (appliance.store.runtime or appliance.store.state) / SOCKET_NAME
        self._slots = threading.BoundedSemaphore(MAX_CLIENTS)
        self._thread = threading.Thread(target=self._listen, name="admin socket", daemon=True)
        self._listener: socket.socket | None = None

    def __enter__(self) -> Self:
        self._stopped, self._stop = os.pipe()
        try:
            self._bind()
        except OSError as error:
            logger.error(
                "'veingate admin' cannot work until %s can be made: %s", self._address, error
            )
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self._stop)
        self._thread.join()
        os.close(self._stopped)
        if self._listener:
            self._listener.close()
            with suppress(OSError):
                self._path.unlink()

    def _bind(self) -> None:
        if self._address.resolve() != self._path.resolve():
            self._address.unlink(missing_ok=True)
            self._address.symlink_to(self._path)
        self._path.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as listener:
            with socket_address(self._path.parent) as address:
                listener.bind(address)
            # Nobody can connect before `listen`, so the socket is never open to others.
            self._path.chmod(0o600)
            listener.listen(socket.SOMAXCONN)
            self._listener = listener.dup()

    def _listen(self) -> None:
        while self._listener is None:
            if select.select([self._stopped], [], [], _REBIND_S)[0]:
                return
            with suppress(OSError):
                self._bind()
        watched = [self._stopped, self._listener.fileno()]
        while self._stopped not in select.select(watched, [], [])[0]:
            if not self._slots.acquire(timeout=1):
                continue
            try:
                connection = Connection(self._listener.accept()[0].detach())
            except OSError:
                self._slots.release()
                continue
            threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: Connection) -> None:
        try:
            with connection, suppress(HangUpError):
                if connection.poll(FIRST_MESSAGE_WAIT_S):
                    self._answer(Wire(connection))
        finally:
            self._slots.release()
            if time.thread_time() > _LARGE_JOB_S:
                give_back()

    def _answer(self, wire: Wire) -> None:
        message = wire.receive()
        words = message.get("words")
        try:
            if message.get("format") != FORMAT:
                raise CommandError("the daemon is of another release; restart it")
            if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
                raise UsageError("a command is a list of words")
            front = SocketFront(wire, bool(message.get("interactive")))
            reply = run(words, Context(self._appliance.store, self._appliance, front))
        except VeingateError as error:
            wire.send(error=inert(str(error)), usage=isinstance(error, UsageError))
            return
        wire.send(output=True, failure=reply.failure and inert(reply.failure))
        wire.send_chunks(map(str.encode, reply.pieces(bool(message.get("json")))))
