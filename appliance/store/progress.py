"""How long jobs tell whoever is waiting."""

from collections.abc import Callable

PROGRESS_EVERY_S = 1

Progress = Callable[[int], None]
"""Called with the number of items done since the last call."""


def unwatched(done: int) -> None:
    """For a job that nobody is waiting for."""
