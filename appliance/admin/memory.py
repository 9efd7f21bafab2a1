"""Keeping the services process small, before and after a large job."""

import ctypes
import gc
import sys
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_libc = ctypes.CDLL(None)


class _NoImageLibraries:
    """openpyxl loads both if it can, and needs neither."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("numpy", "PIL"):
            raise ModuleNotFoundError(f"the services do without {name}", name=name)


def keep_small() -> None:
    sys.meta_path.insert(0, _NoImageLibraries())
    # Left alone, glibc keeps large freed blocks, and keeps them apart for each thread.
    with suppress(AttributeError):
        _libc.mallopt(_M_MMAP_THRESHOLD, 2**20)
        _libc.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    gc.collect()
    with suppress(AttributeError):
        _libc.malloc_trim(0)
