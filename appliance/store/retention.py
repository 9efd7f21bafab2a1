"""Deleting what has been kept long enough. With a clock in doubt, only the size limits apply."""

from collections.abc import Callable
from datetime import datetime

from sqlalchemy import select

from appliance.settings.store import StoreSettings
from appliance.store import chain
from appliance.store.audit import Entry, Kind
from appliance.store.models import chains, people
from appliance.store.secrets import SITE
from appliance.store.store import Store

DAY_S = 86_400
# Small steps keep the write lock free for the door.
_TRIM_STEP = 2000

OlderThan = Callable[[float], float]
"""Gives, for an age in seconds, the wall time before which everything is surely that old."""


def trim_events(store: Store, settings: StoreSettings, older_than: OlderThan) -> int:
    before_s = 0 if store.clock.doubt() else older_than(settings.event_keep_days * DAY_S)
    young_us = range(int(before_s * 1e6), int((store.clock.now_s() + DAY_S) * 1e6))
    with store.database.reading() as db:
        origins = db.scalars(select(chains.c.origin)).all()
    total = 0
    for origin in origins:
        failed = origin.endswith(chain.FAILED_SUFFIX)
        keep = settings.max_failed_tries if failed else settings.max_events
        removed = _TRIM_STEP
        while removed >= _TRIM_STEP:
            with store.database.writing() as db:
                head = db.execute(select(chains).where(chains.c.origin == origin)).one()
                removed = chain.trim(db, head, keep, young_us, _TRIM_STEP)
            total += removed
    return total


def erase_expired(store: Store, settings: StoreSettings, older_than: OlderThan) -> int:
    """Erase visitors, and people if so set. A door of a site leaves that to the site."""
    if store.clock.doubt() or store.secrets.has(SITE):
        return 0
    long_over_s = older_than(settings.visitor_keep_days * DAY_S)
    due = people.c.visit_ends_at < long_over_s
    if settings.expired_keep_days:
        expired_s = max(0, older_than(settings.expired_keep_days * DAY_S))
        due |= people.c.valid_until < datetime.fromtimestamp(expired_s, store.policy.zone()).date()
    with store.database.writing():
        expired = store.people.where(due)
        store.people.erase([person.key for person in expired])
        for person in expired:
            store.audit.record(Entry(Kind.SYSTEM, "erased by the retention limit", person))
        store.enrolment.forget_old_codes(long_over_s)
    return len(expired)
