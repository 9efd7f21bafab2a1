"""The thread that keeps a door and its site in step. No decision at the door waits for it."""

import logging
import random
import selectors
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from sqlalchemy import func, select

from appliance.errors import VeingateError
from appliance.site.apply import apply
from appliance.site.credential import Credential, site_cipher
from appliance.site.errors import LoginRefusedError, RetiredError
from appliance.site.ports import Say
from appliance.site.pull import Head, Page, fetch, fetch_revocations, read_head
from appliance.site.push import EventFeed, push_changes
from appliance.site.server import Connection, connect, explained
from appliance.site.spool import Spool
from appliance.site.trust import Trust
from appliance.store.device import DeviceStore
from appliance.store.errors import UnwritableError
from appliance.store.models import people
from appliance.store.people import SUSPENDED_HERE
from appliance.store.progress import PROGRESS_EVERY_S
from appliance.store.revocations.record import unknown_among

FIRST_RETRY_S = 0.2
MAX_RETRY_S = 5.0
_WRITER_WAIT_S = 1.0
_WAITING = "Waiting for the site"

log = logging.getLogger(__name__)


class Sync:
    def __init__(
        self,
        store: DeviceStore,
        credential: Credential,
        trust: Trust,
        heartbeat_s: float,
        on_retired: Callable[[], None],
    ) -> None:
        self._store = store
        self._login = credential.login
        self._cipher = site_cipher(credential.secret)
        self._trust = trust
        self._heartbeat_s = heartbeat_s
        self._on_retired = on_retired
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        self._stopped = threading.Event()
        self._progress = threading.Condition()
        self._asked = self._answered = self._failed = 0
        self._head: Head | None = None
        self._compare_all = threading.Event()
        self._announced = ""
        self._doing = _WAITING
        self.problem: str | None = "not connected yet"
        self.refused = False
        """Whether the problem is one that waiting will not end."""
        self.outdated = False
        self.backlog: int | None = None
        """What was left to send at the last contact."""
        self._thread = threading.Thread(target=self._run, name="site", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Nothing more is written to the copy once this returns."""
        self._stopped.set()
        self.wake()
        with self._store.database.sole_writer():
            pass
        # A server that has frozen can hold the thread for minutes.
        self._thread.join(timeout=1)

    def wake(self) -> None:
        # A full or closed socket needs no further ring.
        with suppress(OSError):
            self._bell_push.send(b".")

    def compare_all(self) -> None:
        self._compare_all.set()
        self.wake()

    def catch_up(self, timeout_s: float, say: Say | None) -> bool:
        """Wait for a round that starts after this call. Return whether it went well."""
        deadline_s = time.monotonic() + timeout_s
        with self._progress:
            self._asked += 1
            ticket = self._asked
        self.wake()
        while (left_s := deadline_s - time.monotonic()) > 0:
            with self._progress:
                if self._progress.wait_for(
                    lambda: max(self._answered, self._failed) >= ticket,
                    min(left_s, PROGRESS_EVERY_S),
                ):
                    break
            if say:
                say(f"{self._doing}...")
        return self._answered >= ticket

    def _run(self) -> None:
        retry_s = FIRST_RETRY_S
        with self._bell, self._bell_push:
            while not self._stopped.is_set():
                ticket = self._asked
                try:
                    with connect(self._login, autocommit=True) as site, explained():
                        self._serve(site)
                except RetiredError as error:
                    if not self._stopped.is_set():
                        self._on_retired()
                    self._fail(error, sys.maxsize)
                    return
                except Exception as error:
                    # Whatever went wrong, this thread must live to bring the next suspension.
                    retry_s = min(2 * retry_s, MAX_RETRY_S) if self.problem else FIRST_RETRY_S
                    self._fail(error, ticket)
                    self._rest(retry_s * random.uniform(0.5, 1))

    def _serve(self, site: Connection) -> None:
        site.add_notify_handler(lambda notice: setattr(self, "_announced", notice.payload))
        site.execute("LISTEN veingate")
        self._head = None
        feed = EventFeed(site, self._store)
        while not self._stopped.is_set():
            ticket, self._announced = self._asked, ""
            last = self._head
            self.outdated = (last or read_head(site)).outdated
            enrolled = not self.outdated and push_changes(site, self._store, self._cipher)
            if enrolled or self._compare_all.is_set():
                self._compare_all.clear()
                self._head = None
            head = self._pull(site)
            if last and head.epoch != last.epoch:
                feed = EventFeed(site, self._store)
            # Events that met another writer, such as this thread, are still in memory.
            self._store.audit.flush(_WRITER_WAIT_S)
            self.outdated, busy = head.outdated, feed.push_some()
            self._check_in(site, head, feed.backlog(), ticket)
            # What a restored server has forgotten goes back to it at once.
            busy |= head != last and not head.outdated
            if not (busy and self.backlog) and self._announced in ("", str(head.revision)):
                self._rest(self._heartbeat_s, site)

    def _pull(self, site: Connection) -> Head:
        if self._head and self._head == read_head(site):
            return self._head
        try:
            with closing(Spool[Page](self._store.state)) as spool:
                update = fetch(site, self._store, self._head, spool, self._note_progress)
                with self._store.database.writing():
                    if not self._stopped.is_set():
                        apply(self._store, update, self._cipher, self._note_progress)
        except (UnwritableError, OSError):
            self._hold_revocations(site)
            raise
        self._head = update.head
        return update.head

    def _hold_revocations(self, site: Connection) -> None:
        """These need no disk."""
        offered = fetch_revocations(site, read_head(site), None)
        with self._store.database.reading() as db:
            new = [revocation for revocation in unknown_among(db, offered) if not revocation.lifted]
        self._store.revocations.hold(new)

    def _note_progress(self, doing: str) -> None:
        self._doing = doing

    def _check_in(self, site: Connection, head: Head, backlog: int, ticket: int) -> None:
        with self._store.database.reading() as db:
            suspensions = db.scalar(select(func.count()).select_from(people).where(SUSPENDED_HERE))
        site.execute("SELECT door.check_in(%s, %s, %s)", [head.revision, backlog, suspensions])
        self._trust.renew()
        if self.problem:
            log.info("in step with the site %s", self._login.address)
        with self._progress:
            self.problem, self.backlog, self._answered = None, backlog, ticket
            self.refused = False
            self._progress.notify_all()

    def _fail(self, error: Exception, ticket: int) -> None:
        problem = str(error) if isinstance(error, VeingateError) else f"sync failed: {error!r}"
        if problem != self.problem and not self._stopped.is_set():
            log.warning("%s", problem, exc_info=not isinstance(error, VeingateError))
        with self._progress:
            self.problem, self._failed = problem, ticket
            self.refused = isinstance(error, LoginRefusedError)
            self._progress.notify_all()

    def _rest(self, timeout_s: float, *sockets: Any) -> None:
        self._doing = _WAITING
        with selectors.DefaultSelector() as selector:
            for source in (self._bell, *sockets):
                selector.register(source, selectors.EVENT_READ)
            if any(key.fileobj is self._bell for key, _ in selector.select(timeout_s)):
                self._bell.recv(2**16)
