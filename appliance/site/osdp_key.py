"""The file that holds the secure channel's base key."""

import re
from pathlib import Path

from appliance.errors import VeingateError
from appliance.store.files import write_whole


def read_key(path: Path) -> bytes:
    try:
        digits = re.sub(r"[\s:-]", "", path.read_text("utf-8-sig", errors="replace"))
    except OSError as error:
        raise VeingateError(
            f"osdp.key_file {path}: {error.strerror}; reader mode needs the key that the panel has"
        ) from error
    if not re.fullmatch(r"[0-9a-fA-F]{32}", digits):
        raise VeingateError(f"osdp.key_file {path} must hold 32 hex digits and nothing else")
    key = bytes.fromhex(digits)
    if key in (bytes(16), bytes(range(0x30, 0x40))):
        raise VeingateError(f"osdp.key_file {path} holds a key that everyone knows; make another")
    return key


def save_key(path: Path, key: bytes) -> None:
    write_whole(path, f"{key.hex()}\n")
