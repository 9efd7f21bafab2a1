"""Faults that nothing mends, such as lost changes. They show until an owner clears them."""

import logging
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from appliance.store.audit import Audit, Entry, Kind
from appliance.store.database import Database
from appliance.store.errors import StoreError
from appliance.store.own_values import OwnValues

LOST_CHANGES, LOST_SETTINGS, SITE_WENT_BACK = "lost changes", "lost settings", "site went back"
_PREFIX = "fault "

logger = logging.getLogger(__name__)


class LastingFaults:
    def __init__(self, database: Database, own: OwnValues, audit: Audit) -> None:
        self._database = database
        self._own = own
        self._audit = audit
        self._unsaved: dict[str, str] = {}
        database.begin_each_write_with(self._save)

    def all(self) -> dict[str, str]:
        stored = {}
        with suppress(StoreError):
            stored = self._own.starting_with(_PREFIX)
        found = stored | self._unsaved
        return {name: f"{text}, then run 'fault clear'" for name, text in found.items()}

    def report(self, name: str, text: str) -> None:
        """`text` ends with what to do. It is saved with the next write, if not with this one."""
        logger.error(text)
        if self._database.in_write:
            self._own.set(_PREFIX + name, text)
        else:
            self._unsaved = self._unsaved | {name: text}
        self._audit.record(Entry(Kind.FAULT, text))

    def withdraw(self, name: str) -> None:
        with self._database.writing():
            self._own.set(_PREFIX + name, None)

    def clear(self) -> list[str]:
        with self._database.writing():
            names = list(self._own.starting_with(_PREFIX))
            for name in names:
                self.withdraw(name)
        return names

    def _save(self, db: Connection) -> None:
        if saved := self._unsaved:
            for name, text in saved.items():
                self._own.set(_PREFIX + name, text)
            self._database.after_commit(partial(self._forget, saved))

    def _forget(self, saved: dict[str, str]) -> None:
        self._unsaved = dict(self._unsaved.items() - saved.items())
