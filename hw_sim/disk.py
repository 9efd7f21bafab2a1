"""A state folder that is full or read-only, without the privileges that a mount would need."""

import errno
import mmap
import os
import resource
from typing import Any

from hw_sim.board import Fault
from hw_sim.world import World

CHANGES_TO_A_FOLDER = ("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.utime")
_pwrite = os.pwrite


def limit_writes(pid: int, faults: frozenset[Fault]) -> None:
    """With a file size limit of nothing the kernel fails every write, SQLite's included."""
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    failing = faults & {Fault.DISK_FULL, Fault.DISK_READ_ONLY}
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0 if failing else most, most))


def write_in_place(descriptor: int, data: bytes, start: int) -> int:
    """As `os.pwrite`. A full disk takes what fits in a file's own room; the size limit does not."""
    try:
        return _pwrite(descriptor, data, start)
    except OSError as error:
        if error.errno != errno.EFBIG or start + len(data) > os.fstat(descriptor).st_size:
            raise
    with mmap.mmap(descriptor, 0) as content:
        content[start : start + len(data)] = data
    return len(data)


def refuse_changes(world: World, event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook that fails what a read-only file system would."""
    changes = event in CHANGES_TO_A_FOLDER or (event == "open" and arguments[2] & os.O_ACCMODE)
    if not (changes and world.has(Fault.DISK_READ_ONLY)):
        return
    path = str(arguments[0])
    on_disk = path.startswith(str(world.state_dir)) and not path.startswith(str(world.folder))
    if on_disk and not (event == "os.mkdir" and os.path.lexists(path)):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
