"""The services' end of the link to the door loop."""

import select
import time
from concurrent.futures import Future
from itertools import count
from queue import SimpleQueue
from threading import Lock, Thread

from appliance.access.door_messages import REQUEST_LIFE_S, DoorStatus, Lockdown, Refusal, Request
from appliance.daemon.link import Link
from appliance.daemon.lockdown import LockdownMarker
from appliance.daemon.messages import Ask, Beat, Reply
from appliance.errors import VeingateError

BEAT_PERIOD_S = 1.0
# Far longer than a slow SD card holds up a write.
STUCK_S = 60.0
# Longer than a request lives, so a request that got no answer can no longer open the door.
ANSWER_TIMEOUT_S = REQUEST_LIFE_S + 0.5


class DoorSilentError(VeingateError):
    pass


class DoorClient:
    """Safe to share between threads. Its own thread only listens and beats."""

    def __init__(self, link: Link, lockdown: LockdownMarker) -> None:
        self.news: SimpleQueue[tuple[object, int | None] | None] = SimpleQueue()
        """Every message but the replies, with its descriptor; None once the door loop hangs up."""
        self._link = link
        self._lockdown = lockdown
        self._changing_lockdown = Lock()
        self._numbers = count(1)
        self._replies: dict[int, Future[Refusal | None]] = {}
        self._status: DoorStatus | None = None
        self._active_at_s = float("inf")  # A migration at the start may take any time.
        Thread(target=self._listen, name="door", daemon=True).start()

    def note_progress(self) -> None:
        """Beats stop once this has not been called for `STUCK_S`, so a deadlock gets a restart."""
        self._active_at_s = time.monotonic()

    def tell(self, message: object) -> None:
        self._link.send(message)

    def ask(self, request: Request) -> Refusal | None:
        if not isinstance(request, Lockdown):
            return self._ask(request)
        # The door first, since a slow disk must not delay a lockdown.
        with self._changing_lockdown:
            try:
                return self._ask(request)
            finally:
                self._lockdown.remember(request.on)

    def mend_lockdown(self) -> None:
        with self._changing_lockdown:
            self._lockdown.mend()

    def status(self) -> DoorStatus:
        """It shows the effect of every request that has been answered."""
        if self._status is None:
            raise DoorSilentError("the door loop has not reported yet")
        return self._status

    def _ask(self, request: Request) -> Refusal | None:
        number = next(self._numbers)
        reply = self._replies[number] = Future[Refusal | None]()
        try:
            self._link.send(Ask(number, request))
            return reply.result(ANSWER_TIMEOUT_S)
        except TimeoutError:
            raise DoorSilentError("the door loop did not answer; see 'status'") from None
        finally:
            del self._replies[number]

    def _listen(self) -> None:
        beat_at_s = 0.0
        try:
            while True:
                if beat_at_s <= time.monotonic() < self._active_at_s + STUCK_S:
                    beat_at_s = time.monotonic() + BEAT_PERIOD_S
                    self._link.send(Beat())
                if select.select([self._link], [], [], BEAT_PERIOD_S)[0]:
                    self._take(*self._link.receive())
        except EOFError:
            pass
        finally:
            self.news.put(None)

    def _take(self, message: object, descriptor: int | None) -> None:
        if isinstance(message, Reply):
            if reply := self._replies.get(message.number):
                reply.set_result(message.refusal)
            return
        if isinstance(message, DoorStatus):
            self._status = message
        self.news.put((message, descriptor))
