"""Whether this door belongs to a site. Until it does, no database driver is imported."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Self

from appliance.access.person import Person
from appliance.access.revocation import LEFT, REVOKED, Loss, Revocation
from appliance.errors import VeingateError
from appliance.settings.site import SiteSettings
from appliance.site import revocations
from appliance.site.credential import Credential
from appliance.site.errors import OUTDATED
from appliance.site.ports import Say
from appliance.site.trust import Trust, forget_contact
from appliance.store import models
from appliance.store.audit import Entry, Kind
from appliance.store.device import DeviceStore
from appliance.store.errors import StoreError
from appliance.store.own_values import LAST_HEAD
from appliance.store.people import SUSPENDED_HERE
from appliance.store.secrets import SITE

if TYPE_CHECKING:
    from appliance.site.sync import Sync

CATCH_UP_S = 5.0
_RETIRED = (
    "the site has revoked this door, so nobody gets in; "
    "run 'site leave --force --erase', then 'site join'"
)


class Membership:
    """Runs the sync while the store holds a credential."""

    def __init__(self, store: DeviceStore, settings: SiteSettings) -> None:
        self._store = store
        self._settings = settings
        self._lock = threading.Lock()
        self._cannot_sync: str | None = None
        self._unreadable: str | None = None
        self._retired = False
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
        if self._retired:
            return _RETIRED
        return sync.problem if (sync := self.sync) else self._cannot_sync

    def summary(self) -> str | None:
        """One line for `status`, or None on a single door."""
        if not self.credential:
            return None
        return f"cut off: {self.problem}" if self.problem else "in step"

    def faults(self) -> dict[str, str]:
        fault = None if self._store.database.damage else self._veto()
        if sync := self.sync:
            fault = fault or (sync.problem if sync.refused else OUTDATED if sync.outdated else None)
        return {"site": fault} if fault else {}

    def suspended_here(self) -> list[Person]:
        return self._store.people.where(SUSPENDED_HERE)

    def lift_own(self, among: Iterable[Revocation]) -> list[Revocation]:
        """Lift those that hold at this door alone, and return them."""
        lifted = revocations.lift_own(self._store, among)
        if sync := self.sync:
            self._store.database.after_commit(sync.compare_all)
        return lifted

    def restart(self) -> None:
        """Start afresh from the credential in the store, if there is one."""
        with self._lock:
            self._stop()
            try:
                self._start(self._live_credential())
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

    @contextmanager
    def saying_goodbye(self) -> Iterator[None]:
        """The sync would take the end of the door's role for its revocation."""
        self._stop()
        try:
            yield
        except BaseException:
            self.restart()
            raise

    def forget_site(self, *, drop_people: bool) -> None:
        """Become a single door."""
        with self._lock:
            self._stop()
            with self._store.database.writing() as db:
                if self.credential:
                    self._end_role(self.credential, LEFT)
                revocations.note_unsent_enrolments(self._store)
                self._forget_credential()
                if drop_people:
                    db.execute(models.people.delete())
                self._store.hands.removed()
        self.restart()

    def _forget_credential(self) -> None:
        with self._store.database.writing() as db:
            self._store.secrets.delete(SITE)
            self._store.own.set(LAST_HEAD, None)
            db.execute(models.site_outbox.delete())
            db.execute(models.site_revisions.delete())
            revocations.make_plain(self._store)

    def _live_credential(self) -> Credential | None:
        """A backup may bring back one that the door has given up, or that was revoked."""
        credential = Credential.load(self._store)
        role = credential.login.user if credential else ""
        endings = {r.item for r in self._store.revocations.standing(Loss.DOOR, role)}
        if LEFT in endings:
            self._forget_credential()
            credential, endings = None, set()
        self._retired = bool(endings)
        return credential

    def _end_role(self, credential: Credential, why: str) -> None:
        self._store.revocations.note([Revocation(Loss.DOOR, credential.login.user, why)])

    def _retire(self, credential: Credential) -> None:
        self._retired = True
        self._end_role(credential, REVOKED)
        self._store.audit.record(Entry(Kind.FAULT, _RETIRED))

    def _retry(self) -> None:
        """A store whose key turns up late announces its hands."""
        if self._unreadable:
            self.restart()

    def _veto(self) -> str | None:
        if self._retired:
            return _RETIRED
        return self._unreadable or (trust.veto() if (trust := self.trust) else None)

    def _start(self, credential: Credential | None) -> None:
        limit_s = self._settings.trust_hours * 3600
        self.trust = Trust(self._store, limit_s) if credential else None
        self.credential, self._cannot_sync = credential, None
        if credential and self.trust and not self._retired:
            try:
                from appliance.site.sync import Sync
            except VeingateError as error:
                self._cannot_sync = str(error)
                return
            heartbeat_s = min(self._settings.heartbeat_s, limit_s / 4)
            self.sync = Sync(
                self._store, credential, self.trust, heartbeat_s, partial(self._retire, credential)
            )

    def _stop(self) -> None:
        sync, self.sync = self.sync, None
        if sync:
            sync.stop()
