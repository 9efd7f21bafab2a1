"""Whether this door belongs to a site. Until it does, no database driver is imported."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from sqlalchemy import select

from appliance.access.person import Person
from appliance.errors import VeingateError
from appliance.settings.site import SiteSettings
from appliance.site.credential import Credential
from appliance.site.ports import Say
from appliance.site.trust import Trust, forget_contact
from appliance.store import models
from appliance.store.device import DeviceStore
from appliance.store.errors import StoreError
from appliance.store.secrets import SITE

if TYPE_CHECKING:
    from appliance.site.sync import Sync

CATCH_UP_S = 5.0


class Membership:
    """Runs the sync while the store holds a credential."""

    def __init__(self, store: DeviceStore, settings: SiteSettings) -> None:
        self._store = store
        self._settings = settings
        self._lock = threading.Lock()
        self._cannot_sync: str | None = None
        self._unreadable: str | None = None
        self.credential: Credential | None = None
        self.trust: Trust | None = None
        self.sync: Sync | None = None
        store.audit.watch(lambda _: self.wake())
        store.hands.watch(self._retry)
        store.veto = self._veto

    def __enter__(self) -> Self:
        self.restart()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    @property
    def problem(self) -> str | None:
        """Why a member is out of step."""
        return sync.problem if (sync := self.sync) else self._cannot_sync

    def summary(self) -> str | None:
        """One line for `status`, or None on a single door."""
        if not self.credential:
            return None
        return f"cut off: {self.problem}" if self.problem else "in step"

    def faults(self) -> dict[str, str]:
        veto = None if self._store.database.damage else self._veto()
        return {"site": veto} if veto else {}

    def suspended_here(self) -> list[Person]:
        barred = select(models.local_suspensions.c.person_key)
        return self._store.people.where(models.people.c.key.in_(barred))

    def restart(self) -> None:
        """Start afresh from the credential in the store, if there is one."""
        with self._lock:
            self._stop()
            try:
                self._start(Credential.load(self._store))
            except StoreError as error:
                self._unreadable = str(error)
            else:
                self._unreadable = None

    def distrust_copy(self) -> None:
        """A backup is of no known age, so nobody gets in until the site has been heard."""
        self._stop()
        with suppress(StoreError):
            forget_contact(self._store)
        self.restart()

    def wake(self) -> None:
        if sync := self.sync:
            sync.wake()

    def catch_up(self, timeout_s: float = CATCH_UP_S, say: Say | None = None) -> bool:
        """Wait until the copy has everything that the site had at this call."""
        return (sync := self.sync) is not None and sync.catch_up(timeout_s, say)

    def forget_site(self, *, drop_people: bool) -> None:
        """Become a single door."""
        with self._lock:
            self._stop()
            with self._store.database.writing() as db:
                self._store.secrets.delete(SITE)
                db.execute(models.site_outbox.delete())
                db.execute(models.site_revisions.delete())
                if drop_people:
                    db.execute(models.people.delete())
                self._store.hands.removed()
        self.restart()

    def _retry(self) -> None:
        """A store whose key turns up late announces its hands."""
        if self._unreadable:
            self.restart()

    def _veto(self) -> str | None:
        return self._unreadable or (trust.veto() if (trust := self.trust) else None)

    def _start(self, credential: Credential | None) -> None:
        limit_s = self._settings.trust_hours * 3600
        self.trust = Trust(self._store, limit_s) if credential else None
        self.credential, self._cannot_sync = credential, None
        if credential and self.trust:
            try:
                from appliance.site.sync import Sync
            except VeingateError as error:
                self._cannot_sync = str(error)
                return
            heartbeat_s = min(self._settings.heartbeat_s, limit_s / 4)
            self.sync = Sync(self._store, credential, self.trust, heartbeat_s, self._store.state)

    def _stop(self) -> None:
        sync, self.sync = self.sync, None
        if sync:
            sync.stop()
