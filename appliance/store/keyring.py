"""The device's keys, in a file apart from the database.

Where the board has a secret of its own, the file holds the keys sealed twice: with that secret,
and with the recovery secret.
"""

import hmac
import json
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from appliance.store.cipher import KEY_BYTES, Cipher, SealError
from appliance.store.errors import DamagedError, KeysError
from appliance.store.files import write_whole

_PLAIN, _WRAPPED = 1, 2
_CONTEXT = "key file"


@dataclass(frozen=True, repr=False)
class Keys:
    templates: tuple[bytes, ...]
    """The current key first; older ones stay only until a rotation has finished."""
    backup: bytes | None = None
    """Derived from the recovery secret."""

    @classmethod
    def fresh(cls) -> "Keys":
        return cls((os.urandom(KEY_BYTES),))


class Keyring:
    """Reads its file on first use, and never makes a key by itself."""

    def __init__(self, path: Path | None, board_secret_file: Path | None = None) -> None:
        self.path = path
        self._board_secret_file = board_secret_file
        self._lock = threading.RLock()
        self._loaded: tuple[Keys, Cipher] | None = None
        self._on_disk: bytes | None = None
        self._recovery_key: bytes | None = None
        self.is_wrapped = False

    @property
    def keys(self) -> Keys:
        return self._load()[0]

    @property
    def cipher(self) -> Cipher:
        return self._load()[1]

    def save(self, keys: Keys, *, plain: bool = False) -> None:
        """Keys that were wrapped stay so, unless `plain` is asked for."""
        content: dict[str, Any] = {
            "format": _PLAIN,
            "templates": [key.hex() for key in keys.templates],
            "backup": keys.backup and keys.backup.hex(),
        }
        with self._lock:
            secrets = {"board": self._board_secret(), "recovery": keys.backup}
            wrapped = not plain and bool(secrets["board"] or self.is_wrapped)
            if wrapped and not any(secrets.values()):
                raise KeysError("the board's secret cannot be read, so the keys cannot be saved")
            if wrapped:
                bare = json.dumps(content).encode()
                content = {"format": _WRAPPED} | {
                    name: secret and _wrapper(secret).seal(bare, _CONTEXT).hex()
                    for name, secret in secrets.items()
                }
            write_whole(self._required_path(), text := json.dumps(content))
            self.use(keys)
            self._on_disk, self.is_wrapped, self._recovery_key = text.encode(), wrapped, keys.backup

    def use(self, keys: Keys) -> None:
        """Work with these keys, without saving them yet."""
        self._loaded, self._on_disk = (keys, Cipher(*keys.templates)), None

    def forget(self) -> None:
        """Read the file again at the next use."""
        self._loaded = self._on_disk = None

    def unlock(self, recovery_key: bytes) -> bool:
        """Whether the recovery secret opens a file that this board cannot."""
        with self._lock, suppress(KeysError):
            self._recovery_key = recovery_key
            self.forget()
            return bool(self.keys) and self.is_wrapped
        return False

    def bind_to_board(self) -> None:
        """Wrap the keys, if this board has a secret that does not open the file yet."""
        with self._lock:
            secret = self._board_secret()
            if secret and self._on_disk and not (self._opens_with(secret) or self._is_lost()):
                self.save(self.keys)

    def fault(self) -> str | None:
        """What would keep the keys from opening after a restart."""
        with self._lock:
            if self._on_disk is None:
                return None
            if self._is_lost():
                return (
                    f"the key file {self.path} is gone or was changed, so nobody will get in after "
                    "a restart; put it back, or run 'key recover' now to write it again"
                )
            secret = self._board_secret()
            if self.is_wrapped and secret and not self._opens_with(secret):
                return "the keys are not sealed to this board yet, so a restart needs 'key recover'"
            if self.is_wrapped and not secret:
                return (
                    "the board's secret cannot be read, so each restart will need 'key recover'; "
                    "run the installer again"
                )
        return None

    def _is_lost(self) -> bool:
        try:
            return self._required_path().read_bytes() != self._on_disk
        except OSError:
            return True

    def _opens_with(self, secret: bytes) -> bool:
        return bool(_unwrapped(json.loads(self._on_disk or "{}").get("board"), secret))

    def _board_secret(self) -> bytes | None:
        with suppress(OSError):
            if self._board_secret_file:
                secret = self._board_secret_file.read_bytes()
                return secret if len(secret) >= KEY_BYTES else None
        return None

    def _required_path(self) -> Path:
        if self.path is None:
            raise DamagedError("that needs a door's key; run it on a door")
        return self.path

    def _load(self) -> tuple[Keys, Cipher]:
        if loaded := self._loaded:
            return loaded
        with self._lock:
            path = self._required_path()
            try:
                keys = self._parsed(on_disk := path.read_bytes())
                loaded = keys, Cipher(*keys.templates)
            except FileNotFoundError as error:
                raise KeysError(f"the key file {path} is missing") from error
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise KeysError(f"the key file {path} cannot be read") from error
            self._loaded, self._on_disk = loaded, on_disk
            return loaded

    def _parsed(self, on_disk: bytes) -> Keys:
        content = json.loads(on_disk)
        if content["format"] not in (_PLAIN, _WRAPPED):
            raise KeysError(f"the key file {self.path} is from a newer release")
        self.is_wrapped = content["format"] == _WRAPPED
        if self.is_wrapped:
            board = self._board_secret()
            bare = _unwrapped(content["board"], board)
            if not (bare := bare or _unwrapped(content["recovery"], self._recovery_key)):
                cause = (
                    "it was not sealed by this board"
                    if board
                    else "the board's secret cannot be read"
                )
                raise KeysError(f"the key file {self.path} is locked, as {cause}")
            content = json.loads(bare)
        backup = bytes.fromhex(content["backup"]) if content["backup"] else None
        return Keys(tuple(map(bytes.fromhex, content["templates"])), backup)


def _wrapper(secret: bytes) -> Cipher:
    return Cipher(hmac.digest(secret, b"veingate key file", "sha256"))


def _unwrapped(sealed: str | None, secret: bytes | None) -> bytes | None:
    with suppress(SealError, ValueError):
        if sealed and secret:
            return _wrapper(secret).open(bytes.fromhex(sealed), _CONTEXT)
    return None
