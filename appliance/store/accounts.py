"""Admins' accounts.

They are kept in a file of their own, so that the console still asks for a password, and still
lets an owner in to restore, when the database is damaged.
"""

import hashlib
import math
import secrets
import threading
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from appliance.access.revocation import Loss, Revocation
from appliance.store.clock import Clock
from appliance.store.errors import DamagedError, RefusedError, UnwritableError
from appliance.store.fields import checked_label
from appliance.store.files import write_whole
from appliance.store.hashing import (
    hash_secret,
    new_paper_secret,
    secret_matches,
    tidy_paper_secret,
)

MIN_PASSWORD_CHARS = 10
# The console takes no longer line.
MAX_PASSWORD_CHARS = 1000
FREE_TRIES = 3
FIRST_WAIT_S = 5
MAX_WAIT_S = 900
RECOVER = "recover"
_PAPER = "#paper"
_COUNTERS = 1024


class Role(StrEnum):
    OWNER = "owner"
    ENROLLER = "enroller"
    AUDITOR = "auditor"


class Account(BaseModel):
    role: Role
    password_hash: str

    @property
    def digest(self) -> str:
        """Stands for this account and password in the record of revocations."""
        return hashlib.sha256(self.password_hash.encode()).hexdigest()[:20]

    def is_among(self, revoked: Collection[Revocation]) -> bool:
        return any(r.subject == self.digest and r.item in (None, self.role) for r in revoked)


class Book(BaseModel):
    format: Literal[1] = 1
    id: str = Field(default_factory=secrets.token_hex)
    """Tells a backup of these very accounts from one of another device's."""
    accounts: dict[str, Account] = {}
    paper_hash: str | None = None
    """The setup secret while there is no account; after that, the recovery code."""
    failures: dict[str, tuple[int, float]] = {}


class LoginError(RefusedError):
    """A wrong secret, or too many of them."""


class Accounts:
    def __init__(self, path: Path, clock: Clock, on_loss: Callable[[Revocation], None]) -> None:
        self.path = path
        self._clock = clock
        self._on_loss = on_loss
        self._lock = threading.RLock()
        self._cached: Book | None = None
        self._unsaved = False

    @property
    def book(self) -> Book:
        with self._lock:
            if self._cached is None:
                try:
                    self._cached = Book.model_validate_json(self.path.read_bytes())
                except FileNotFoundError:
                    self._cached = Book()
                except (OSError, ValidationError) as error:
                    raise DamagedError(
                        f"{self.path} is damaged; delete it on the device, restart, and run "
                        "'veingate admin setup-secret'"
                    ) from error
            return self._cached

    def roles(self) -> dict[str, Role]:
        return {name: account.role for name, account in sorted(self.book.accounts.items())}

    def log_in(self, typed_name: str, password: str) -> str:
        """Return the account's name."""
        name = typed_name.strip().lower()
        account = self.book.accounts.get(name)
        stored_hash = account.password_hash if account else None
        self._check(_counter(name), stored_hash, password, "name or password")
        return name

    def add(self, typed_name: str, role: Role, password: str) -> str:
        name = _checked_name(typed_name)
        with self._changing() as book:
            if name in book.accounts:
                raise RefusedError(f"the account {name!r} exists already")
            if not book.accounts:
                book.paper_hash = None
            book.accounts[name] = Account(role=role, password_hash=_hash_password(password))
        return name

    def remove(self, name: str) -> None:
        """This holds in memory even if it cannot be saved."""
        with self._changing(insist=True) as book:
            del book.accounts[self.known(name)]

    def remove_revoked(self, revoked: Collection[Revocation]) -> None:
        """Finish the removals that could not be saved."""
        digests = {revocation.subject for revocation in revoked if revocation.item is None}
        with self._lock:
            names = [name for name, a in self.book.accounts.items() if a.digest in digests]
            if names or self._unsaved:
                with self._changing(insist=True) as book:
                    book.accounts = {n: a for n, a in book.accounts.items() if n not in names}

    def set_role(self, name: str, role: Role) -> None:
        with self._changing() as book:
            book.accounts[self.known(name)].role = role

    def set_password(self, name: str, password: str) -> None:
        with self._changing() as book:
            book.accounts[self.known(name)].password_hash = _hash_password(password)
            book.failures.pop(_counter(self.known(name)), None)

    def known(self, typed_name: str) -> str:
        name = typed_name.strip().lower()
        if name not in self.book.accounts:
            raise RefusedError(f"there is no account {name!r}; see 'account list'")
        return name

    def renew_paper(self) -> str:
        """Make the setup secret or, once there are accounts, the recovery code."""
        secret = new_paper_secret(groups=4)
        with self._changing() as book:
            book.paper_hash = hash_secret(tidy_paper_secret(secret))
        return secret

    def check_paper(self, secret: str) -> None:
        what = "recovery code" if self.book.accounts else "setup secret"
        self._check(_PAPER, self.book.paper_hash, tidy_paper_secret(secret), what)

    def claim(self, secret: str, typed_name: str, password: str) -> tuple[str, str]:
        """Spend the setup secret or recovery code to make an owner, new or not.

        Returns the owner's name and the next recovery code.
        """
        name = _checked_name(typed_name)
        next_code = new_paper_secret(groups=4)
        with self._lock:
            self.check_paper(secret)
            with self._changing() as book:
                owner = Account(role=Role.OWNER, password_hash=_hash_password(password))
                book.accounts[name] = owner
                book.failures.pop(_counter(name), None)
                book.paper_hash = hash_secret(tidy_paper_secret(next_code))
        return name, next_code

    def take_in(self, other: Book, revoked: Collection[Revocation]) -> list[str]:
        """Add another device's accounts where the name is free, and return their names."""
        if other.id == self.book.id or not other.accounts:
            return []
        with self._changing() as book:
            book.id = other.id
            if not book.accounts:
                book.paper_hash = other.paper_hash
            offered = {name: a for name, a in other.accounts.items() if not a.is_among(revoked)}
            added = sorted(offered.keys() - book.accounts.keys())
            book.accounts = offered | book.accounts
        return added

    def _check(self, key: str, stored_hash: str | None, secret: str, what: str) -> None:
        with self._lock:
            failures, last_at = self.book.failures.get(key, (0, 0.0))
            # A clock that was set back must not lock anyone out until it has caught up.
            wait_s = _wait_s(failures) - abs(self._clock.now_s() - last_at)
            if wait_s > 0:
                raise LoginError(f"too many failures; try again in {math.ceil(wait_s)} s")
            right = secret_matches(stored_hash, secret)
            if right and not failures:
                return
            if right:
                del self.book.failures[key]
            else:
                self.book.failures[key] = failures + 1, self._clock.now_s()
            # An admin is needed most when the disk is full; the count then holds in memory.
            with suppress(UnwritableError):
                self._save(self.book)
        if not right:
            raise LoginError(f"wrong {what}")

    @contextmanager
    def _changing(self, insist: bool = False) -> Iterator[Book]:
        with self._lock:
            book = self.book.model_copy(deep=True)
            yield book
            roles = {account.role for account in book.accounts.values()}
            if (self.book.accounts or roles) and Role.OWNER not in roles:
                raise RefusedError("that would leave no owner; add another owner first")
            self._unsaved |= insist
            with suppress(UnwritableError) if insist else nullcontext():
                self._save(book)
                self._unsaved = False
            before, self._cached = self.book, book
            for loss in _losses(before, book):
                self._on_loss(loss)

    def _save(self, book: Book) -> None:
        try:
            write_whole(self.path, book.model_dump_json())
        except OSError as error:
            raise UnwritableError(f"the accounts were not saved: {error.strerror}") from error


def _losses(old: Book, new: Book) -> Iterator[Revocation]:
    roles = {account.digest: account.role for account in new.accounts.values()}
    for account in old.accounts.values():
        if account.digest not in roles:
            yield Revocation(Loss.ACCOUNT, account.digest)
        elif roles[account.digest] not in (account.role, Role.OWNER):
            yield Revocation(Loss.ACCOUNT, account.digest, str(account.role))


def _checked_name(typed: str) -> str:
    name = checked_label(typed, "an admin")
    if name == RECOVER:
        raise RefusedError(f"'{RECOVER}' has a meaning at the login; choose another name")
    return name


def _counter(name: str) -> str:
    """Every typed name has one, so the wait does not tell which names are accounts.

    Names share a fixed number of them, so made-up names neither grow the file nor push a count
    out, and a password typed as a name is not stored.
    """
    return f"#{zlib.crc32(name.encode()) % _COUNTERS}"


def _wait_s(failures: int) -> int:
    if failures < FREE_TRIES:
        return 0
    return min(FIRST_WAIT_S * 2 ** (failures - FREE_TRIES), MAX_WAIT_S)


def check_password(password: str) -> None:
    if not MIN_PASSWORD_CHARS <= len(password) <= MAX_PASSWORD_CHARS:
        raise RefusedError(
            f"a password has at least {MIN_PASSWORD_CHARS} characters, "
            f"and at most {MAX_PASSWORD_CHARS:,}"
        )


def _hash_password(password: str) -> str:
    check_password(password)
    return hash_secret(password)
