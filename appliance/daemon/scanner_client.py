"""The services' end of the connection to whichever scanner process runs now."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection
from threading import Lock, Thread

from appliance.errors import VeingateError
from appliance.scanner.messages import (
    EXAMINE_TIMEOUT_S,
    AddHands,
    Check,
    Command,
    EnrolledHand,
    Examine,
    Examined,
    Finding,
    HandsUnreadable,
    Health,
    Ready,
    RemoveHands,
    Report,
)
from appliance.store.batches import batches
from appliance.store.errors import StoreError
from appliance.store.hands import Hands

HANDS_A_BATCH = 100
EXAMINE_MARGIN_S = 5.0

log = logging.getLogger(__name__)


class ScannerError(VeingateError):
    pass


class ScannerClient:
    """Keeps the scanner's gallery equal to the store's hands. Safe to share between threads."""

    def __init__(self, hands: Hands) -> None:
        self._health: Health | None = None
        self.gallery_is_stale = False
        self._hands = hands
        self._connection: Connection | None = None
        self._reader: Thread | None = None
        self._sending, self._syncing = Lock(), Lock()
        self._in_gallery: dict[str, int] = {}
        """Each hand's edition."""
        self._requests = count(1)
        self._exams: dict[int, Future[tuple[Finding, ...]]] = {}
        hands.watch(self.sync_gallery)

    def attach(
        self, descriptor: int, on_report: Callable[[Report], None], on_lost: Callable[[], None]
    ) -> None:
        """Serve a new scanner. `Ready` is passed on only after the hands have been sent."""
        arguments = Connection(descriptor), self._reader, on_report, on_lost
        self._reader = Thread(target=self._read, args=arguments, name="scanner", daemon=True)
        self._reader.start()

    def health(self) -> Health | None:
        return self._health

    def send(self, command: Command) -> None:
        """A frozen scanner holds this up only until the door loop kills it."""
        with self._sending, suppress(OSError):
            if self._connection:
                self._connection.send(command)

    def sync_gallery(self) -> None:
        with self._syncing:
            if self._connection is None:
                return
            try:
                stored = self._hands.editions()
                if gone := [key for key, _ in self._in_gallery.items() - stored.items()]:
                    self.send(RemoveHands(tuple(gone)))
                    self._in_gallery = dict(self._in_gallery.items() & stored.items())
                    self._hands.too_new -= set(gone)
                wanted = stored.keys() - self._in_gallery.keys()
                new = (EnrolledHand(*hand) for hand in self._hands.load(wanted))
                for batch in batches(new, HANDS_A_BATCH):
                    self.send(AddHands(tuple(batch)))
                    self._in_gallery |= {hand.hand_id: stored[hand.hand_id] for hand in batch}
            except StoreError:
                # Safe meanwhile, since each decision asks the store whether the hand still counts.
                self.gallery_is_stale = True
            else:
                self.gallery_is_stale = False

    def examine(
        self, check: Check, invite: Callable[[], None] = lambda: None
    ) -> tuple[Finding, ...]:
        request = next(self._requests)
        answer = self._exams[request] = Future[tuple[Finding, ...]]()
        try:
            if self._connection is None:
                raise ScannerError("the scanner is not running; see 'status'")
            self.send(Examine(request, check))
            invite()
            return answer.result(EXAMINE_TIMEOUT_S + EXAMINE_MARGIN_S)
        except TimeoutError:
            raise ScannerError("the scanner did not answer; see 'status'") from None
        finally:
            self._exams.pop(request, None)

    def _read(
        self,
        connection: Connection,
        earlier: Thread | None,
        on_report: Callable[[Report], None],
        on_lost: Callable[[], None],
    ) -> None:
        if earlier:
            earlier.join()
        try:
            with suppress(EOFError, OSError):
                while True:
                    report = connection.recv()
                    self._note(report, connection)
                    on_report(report)
        finally:
            with self._syncing, self._sending:
                self._connection = self._health = None
                connection.close()
            while self._exams:
                self._exams.popitem()[1].set_exception(ScannerError("the scanner has restarted"))
            on_lost()

    def _note(self, report: Report, connection: Connection) -> None:
        match report:
            case Ready():
                with self._syncing:
                    self._connection, self._in_gallery = connection, {}
                self.sync_gallery()
            case Health():
                self._health = report
            case HandsUnreadable(damaged, too_new):
                log.error(
                    "%d stored hands cannot be read and were left out", len(damaged + too_new)
                )
                self._hands.unreadable.update(damaged)
                self._hands.too_new.update(too_new)
            case Examined(request, findings) if answer := self._exams.pop(request, None):
                answer.set_result(findings)
