"""A disk that fails, and the state in which a power cut or a bad card leaves it."""

import errno
import os
import resource
import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import Engine, event

from hw_sim.disk import write_in_place

HARMS = ("lose the log", "flip the log", "cut the database", "lose the database", "lose the keys")


@contextmanager
def failing_disk(how, state):
    """`how` is `full`, `read-only` or None. Only `state` is read-only."""

    def write(descriptor, data, start):
        on_disk = Path(f"/proc/self/fd/{descriptor}").readlink().is_relative_to(state)
        if how == "read-only" and on_disk:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return write_in_place(descriptor, data, start)

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with ExitStack() as cleanup:
        if how:
            cleanup.enter_context(patch("os.pwrite", write))
            cleanup.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        yield


@contextmanager
def at_moment(number, action):
    """Act before the statement, commit or flush of that number, if there are so many."""
    left = iter(range(number, -1, -1))

    def count(*_):
        if next(left, None) == 0:
            action()

    with ExitStack() as cleanup:
        for name in ("before_cursor_execute", "commit"):
            event.listen(Engine, name, count)
            cleanup.callback(event.remove, Engine, name, count)
        for name in ("os.fsync", "os.fdatasync"):
            cleanup.enter_context(patch(name, count))
        yield


def take_image(state):
    shutil.copytree(state, state.with_name("image"), ignore=shutil.ignore_patterns("*-shm"))


def use_image(state):
    shutil.rmtree(state)
    state.with_name("image").rename(state)


def harm(state, how, place=0):
    database, log = state / "veingate.db", state / "veingate.db-wal"
    if how == "flip the log" and log.exists() and (content := bytearray(log.read_bytes())):
        content[len(content) * place // 6] ^= 1
        log.write_bytes(content)
    elif how == "cut the database" and database.exists():
        database.write_bytes(database.read_bytes()[: -4096 * (1 + place)])
    elif how.startswith("lose"):
        lost = {"log": log, "database": database, "keys": state / "keys.json"}
        lost[how.split()[-1]].unlink(missing_ok=True)
