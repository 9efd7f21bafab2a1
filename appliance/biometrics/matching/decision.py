"""What the gallery says about a probe."""

from dataclasses import dataclass, field
from enum import StrEnum

from appliance.biometrics.retry import Hint


class Outcome(StrEnum):
    MATCH = "match"
    NO_MATCH = "no_match"
    NEEDS_ID = "needs_id"
    """Short of the whole gallery's threshold, but enough for ID + hand."""
    AMBIGUOUS = "ambiguous"
    """Two different people match, which is a refusal."""


@dataclass(frozen=True)
class Decision:
    """Names a person and a hand only on a match.

    `score` and `threshold` are -log10 of the false-match rate of one comparison; `parts` holds
    the raw scores that were fused.
    """

    outcome: Outcome
    person_id: str | None = None
    hand_id: str | None = None
    score: float = 0.0
    threshold: float = 0.0
    parts: dict[str, float] = field(default_factory=dict)
    advice: Hint | None = None
    """Set when the placement may be why nothing matched, which makes it a retry."""
