"""This device's own credentials, sealed with its key."""

from sqlalchemy import select

from appliance.store.database import Database
from appliance.store.keyring import Keyring
from appliance.store.models import device_secrets

SITE = "site"


def secret_context(name: str) -> str:
    return f"secret {name}"


class Secrets:
    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._database = database
        self._keyring = keyring

    def has(self, name: str) -> bool:
        return self._sealed(name) is not None

    def get(self, name: str) -> bytes | None:
        sealed = self._sealed(name)
        return None if sealed is None else self._keyring.cipher.open(sealed, secret_context(name))

    def set(self, name: str, value: bytes) -> None:
        with self._database.writing() as db:
            self.delete(name)
            sealed = self._keyring.cipher.seal(value, secret_context(name))
            db.execute(device_secrets.insert(), {"name": name, "sealed": sealed})

    def delete(self, name: str) -> None:
        with self._database.writing() as db:
            db.execute(device_secrets.delete().where(device_secrets.c.name == name))

    def _sealed(self, name: str) -> bytes | None:
        with self._database.reading() as db:
            return db.scalar(select(device_secrets.c.sealed).where(device_secrets.c.name == name))
