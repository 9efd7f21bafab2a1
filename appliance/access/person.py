"""A person as the rules and the kiosk see them."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True, slots=True)
class Person:
    key: str
    """Random and never reused. Events name people by it, so erasure leaves them anonymous."""
    id: str
    name: str
    number: str
    """The digits that stand for the ID on a keypad."""
    card: str | None = None
    groups: tuple[str, ...] = ()
    suspended: bool = False
    valid_from: date | None = None
    valid_until: date | None = None
    """The last day of entry, included."""
    visit_starts_at: int | None = None
    visit_ends_at: int | None = None
    uses_left: int | None = None
    has_pin: bool = False
    sides: tuple[str, ...] = ()
    """The enrolled hands: `L`, `R`, both or neither."""

    @property
    def is_visitor(self) -> bool:
        return self.visit_ends_at is not None
