"""Small values that one device keeps about itself. A backup brings back only `LAST_HEAD`."""

from sqlalchemy import select

from appliance.store.database import Database
from appliance.store.models import device

LAST_HEAD = "site head"
"""How far the door's site had got at the last sync."""


class OwnValues:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> str | None:
        with self._database.reading() as db:
            return db.scalar(select(device.c.value).where(device.c.name == name))

    def starting_with(self, prefix: str) -> dict[str, str]:
        query = select(device).where(device.c.name.startswith(prefix)).order_by(device.c.name)
        with self._database.reading() as db:
            return {name.removeprefix(prefix): value for name, value in db.execute(query)}

    def set(self, name: str, value: str | None) -> None:
        """None deletes it."""
        with self._database.writing() as db:
            db.execute(device.delete().where(device.c.name == name))
            if value is not None:
                db.execute(device.insert(), {"name": name, "value": value})
