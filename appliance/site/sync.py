"""The thread that keeps a door and its site in step. No decision at the door waits for it."""

import logging
import random
import selectors
import socket
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from appliance.errors import VeingateError
from appliance.site.apply import apply
from appliance.site.credential import Credential, site_cipher
from appliance.site.ports import Say
from appliance.site.pull import Head, Page, fetch, read_head
from appliance.site.push import EventFeed, push_outbox
from appliance.site.server import Connection, as_json, connect, explained
from appliance.site.spool import Spool
from appliance.site.trust import Trust
from appliance.store.models import local_suspensions
from appliance.store.progress import PROGRESS_EVERY_S
from appliance.store.store import Store

FIRST_RETRY_S = 0.2
MAX_RETRY_S = 5.0
_WAITING = "Waiting for the site"

log = logging.getLogger(__name__)


class Sync:
    def __init__(
        self, store: Store, credential: Credential, trust: Trust, heartbeat_s: float, spool: Path
    ) -> None:
        self._store = store
        self._login = credential.login
        self._cipher = site_cipher(credential.secret)
        self._trust = trust
        self._heartbeat_s = heartbeat_s
        self._spool_folder = spool
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        self._stopped = threading.Event()
        self._progress = threading.Condition()
        self._asked = self._answered = self._failed = 0
        self._head: Head | None = None
        self._announced = ""
        self._doing = _WAITING
        self.problem: str | None = "not connected yet"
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
            if push_outbox(site, self._store, self._cipher):
                self._head = None
            last = self._head
            head = self._pull(site)
            if last and head.epoch != last.epoch:
                feed = EventFeed(site, self._store)
            busy = feed.push_some()
            self._check_in(site, head, feed.backlog(), ticket)
            if not (busy and self.backlog) and self._announced in ("", str(head.revision)):
                self._rest(self._heartbeat_s, site)

    def _pull(self, site: Connection) -> Head:
        if self._head and self._head == read_head(site):
            return self._head
        with closing(Spool[Page](self._spool_folder)) as spool:
            update = fetch(site, self._store, self._head, spool, self._note_progress)
            with self._store.database.writing():
                if not self._stopped.is_set():
                    apply(self._store, update, self._cipher, self._note_progress)
        if update.forgotten:
            log.warning("the server has lost %d erasures; erasing again", len(update.forgotten))
            site.execute("SELECT door.erase_again(%s)", [as_json(update.forgotten)])
        self._head = update.head
        return update.head

    def _note_progress(self, doing: str) -> None:
        self._doing = doing

    def _check_in(self, site: Connection, head: Head, backlog: int, ticket: int) -> None:
        with self._store.database.reading() as db:
            suspensions = db.scalar(select(func.count()).select_from(local_suspensions))
        site.execute("SELECT door.check_in(%s, %s, %s)", [head.revision, backlog, suspensions])
        self._trust.renew()
        if self.problem:
            log.info("in step with the site %s", self._login.address)
        with self._progress:
            self.problem, self.backlog, self._answered = None, backlog, ticket
            self._progress.notify_all()

    def _fail(self, error: Exception, ticket: int) -> None:
        problem = str(error) if isinstance(error, VeingateError) else f"sync failed: {error!r}"
        if problem != self.problem and not self._stopped.is_set():
            log.warning("%s", problem, exc_info=not isinstance(error, VeingateError))
        with self._progress:
            self.problem, self._failed = problem, ticket
            self._progress.notify_all()

    def _rest(self, timeout_s: float, *sockets: Any) -> None:
        self._doing = _WAITING
        with selectors.DefaultSelector() as selector:
            for source in (self._bell, *sockets):
                selector.register(source, selectors.EVENT_READ)
            if any(key.fileobj is self._bell for key, _ in selector.select(timeout_s)):
                self._bell.recv(2**16)
