"""What makes a door a member of a site. It is kept sealed in the door's own store."""

import hashlib
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from appliance.store.cipher import Cipher
from appliance.store.hashing import tidy_paper_secret
from appliance.store.secrets import SITE
from appliance.store.store import Store

EXAMPLE_URL = "postgresql://alice@db.example.org/veingate"


class Address(BaseModel):
    model_config = ConfigDict(frozen=True)

    options: dict[str, str]
    """libpq's `host`, `port`, `dbname` and `sslmode`."""
    authority: str | None
    """The certificate that vouches for the server, as PEM; None trusts the system's."""

    def __str__(self) -> str:
        return f"{self.options['host']}/{self.options['dbname']}"


class Login(BaseModel):
    model_config = ConfigDict(frozen=True)

    address: Address
    user: str
    password: str


class Credential(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    format: Literal[1] = 1
    login: Login
    """The door's own role, never an admin's."""
    secret: str
    """The site secret, from which the key to the templates is derived."""

    @classmethod
    def load(cls, store: Store) -> Self | None:
        saved = store.secrets.get(SITE)
        return cls.model_validate_json(saved) if saved else None

    def save(self, store: Store) -> None:
        store.secrets.set(SITE, self.model_dump_json().encode())


def site_cipher(secret: str) -> Cipher:
    # The secret is 150 random bits, so it needs no slow hash.
    return Cipher(hashlib.sha256(f"veingate site 1 {tidy_paper_secret(secret)}".encode()).digest())
