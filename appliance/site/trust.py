"""How long a door that is cut off goes on believing its copy."""

import time
from contextlib import suppress

from appliance.store.errors import UnwritableError
from appliance.store.store import Store

_CONTACT = "site_contact_s"
# Each save wears the SD card, and an older saved time only errs on the safe side.
_MAX_SAVE_GAP_S = 600


class Trust:
    """Counts on the wall clock across a restart, and on the monotonic clock from then on."""

    def __init__(self, store: Store, limit_s: float) -> None:
        self._store = store
        self._limit_s = limit_s
        saved_s = float(store.own.get(_CONTACT) or 0)
        self._contact_s = time.monotonic() - max(0, store.clock.now_s() - saved_s)
        self._next_save_s = 0.0

    def age_s(self) -> float:
        """How long ago the copy was last known to be current."""
        return time.monotonic() - self._contact_s

    def veto(self) -> str | None:
        if self.age_s() <= self._limit_s:
            return None
        return "this door's copy of the site is too old; reconnect it, or use 'site leave --force'"

    def renew(self) -> None:
        self._contact_s = time.monotonic()
        if self._contact_s >= self._next_save_s:
            with suppress(UnwritableError):
                note_contact(self._store)
            self._next_save_s = self._contact_s + min(_MAX_SAVE_GAP_S, self._limit_s / 20)


def forget_contact(store: Store) -> None:
    store.own.set(_CONTACT, None)


def note_contact(store: Store) -> None:
    store.own.set(_CONTACT, str(store.clock.now_s()))
