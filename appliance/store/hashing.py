"""Argon2id for PINs and passwords, and secrets for people to write down."""

import re
import secrets

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

# OWASP's smallest recommended cost, which a Pi can pay while someone stands at the door.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
# Crockford's base 32, which leaves out the letters that are mistaken for digits.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_GROUP_CHARS = 5


def hash_secret(secret: str) -> str:
    return _HASHER.hash(secret)


def secret_matches(stored_hash: str | None, secret: str) -> bool:
    """Takes as long with no hash, so that the time does not tell who exists."""
    if not stored_hash:
        hash_secret(secret)
        return False
    try:
        return _HASHER.verify(stored_hash, secret)
    except (VerificationError, InvalidHashError):
        return False


def random_digits(count: int) -> str:
    return f"{secrets.randbelow(10**count):0{count}}"


def new_paper_secret(groups: int) -> str:
    """25 bits a group."""
    return "-".join(
        "".join(secrets.choice(_ALPHABET) for _ in range(_GROUP_CHARS)) for _ in range(groups)
    )


def tidy_paper_secret(typed: str) -> str:
    return re.sub(r"[\s-]", "", typed.upper()).translate(str.maketrans("OIL", "011"))
