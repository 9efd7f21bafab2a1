"""What this package needs from the daemon and from the admin's front."""

from collections.abc import Callable
from typing import Protocol

Say = Callable[[str], None]
"""Tells whoever is waiting how it is going."""


class ReaderSignals(Protocol):
    """The status LEDs and the buzzer, as plain levels. Neither call may block."""

    def show(self, red: bool, green: bool) -> None: ...

    def sound(self, on: bool) -> None: ...
