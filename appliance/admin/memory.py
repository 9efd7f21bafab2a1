"""Keeping the services process small, before and after a large job."""

import ctypes
import gc
import sys
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_libc = ctypes.CDLL(None)


def keep_small() -> None:
    # openpyxl loads both if it can, and needs neither; None makes their import fail.
    for unwanted in ("numpy", "PIL"):
        sys.modules.setdefault(unwanted, None)  # type: ignore[arg-type]
    # Left alone, glibc keeps large freed blocks, and keeps them apart for each thread.
    with suppress(AttributeError):
        _libc.mallopt(_M_MMAP_THRESHOLD, 2**20)
        _libc.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    gc.collect()
    with suppress(AttributeError):
        _libc.malloc_trim(0)
