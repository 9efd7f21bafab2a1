"""Leaves a state folder as an earlier release would have, so that it can run again."""

from pathlib import Path

from appliance.settings.store import StoreSettings
from appliance.store.backup.folder import drop_serials
from appliance.store.database import Database
from appliance.store.device import DATABASE_NAME, DeviceStore
from appliance.store.errors import RefusedError
from appliance.store.migrate import FORMATS, downgrade, stored_format
from appliance.store.sqlite import sqlite_engine


def go_back(state: Path, settings: StoreSettings, runtime: Path | None, to: str) -> bool:
    """Return whether anything had to change. No daemon may be running."""
    if to not in FORMATS:
        raise RefusedError(f"this release knows the formats {' and '.join(FORMATS)}")
    if _format_in(state) in FORMATS[: FORMATS.index(to) + 1]:
        return False
    with DeviceStore(state, settings, runtime=runtime) as store:
        store.audit.flush(wait_s=1)
        with store.database.writing() as db:
            downgrade(db, to)
            # Format 1 can read no sealed key file.
            store.keyring.save(store.keyring.keys, plain=True)
        # The earlier release would not keep these in step, and a later upgrade would heed them.
        for path in (*store.copies.paths, store.commits.path):
            path.unlink(missing_ok=True)
        drop_serials(store)
    return True


def _format_in(state: Path) -> str | None:
    """Without opening the store, which would upgrade it."""
    if not (state / DATABASE_NAME).exists():
        raise RefusedError(f"there is no database in {state}")
    database = Database(sqlite_engine(state / DATABASE_NAME))
    try:
        with database.reading() as db:
            return stored_format(db)
    finally:
        database.engine.dispose()
