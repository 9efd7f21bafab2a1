"""What the services and the scanner say to each other, in order, over one connection.

No message carries an image, and importing this module loads no NumPy. The scanner keeps nothing
that the services cannot send again: after each `Ready` they send the hands, then a mode.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from appliance.biometrics.matching.decision import Decision
from appliance.biometrics.retry import Hint

OVERDUE_S = 2.5
"""A scanner that has not beaten for this long is killed, which bounds a ring's on-time."""
START_OVERDUE_S = 30.0
"""The same before the first beat, while libraries load and the rings are still unclaimed."""
EXAMINE_TIMEOUT_S = 60.0
"""An `Examine` is answered within this, even if nobody comes to the scanner."""


@dataclass(frozen=True)
class EnrolledHand:
    hand_id: str
    person_id: str
    template: bytes = field(repr=False)


@dataclass(frozen=True)
class AddHands:
    """Add or replace hands. Send a large gallery in batches of a few hundred."""

    hands: tuple[EnrolledHand, ...]


@dataclass(frozen=True)
class RemoveHands:
    hand_ids: tuple[str, ...]


@dataclass(frozen=True)
class Mode:
    """What to do with placements until the next mode. Answers repeat its `turn`.

    A placement is answered once, whatever modes follow: the hand must be lifted for another.
    """

    turn: int


@dataclass(frozen=True)
class Pause(Mode):
    """Notice hands but scan none. The scanner starts so."""


@dataclass(frozen=True)
class Identify(Mode):
    """Search every hand; answered by `Decided`."""


@dataclass(frozen=True)
class Verify(Mode):
    """Compare with one person's hands; answered by `Decided`."""

    person_id: str


@dataclass(frozen=True)
class Enrol(Mode):
    """Take shots through the stricter gate; each placement is answered by `ShotTaken`."""


@dataclass(frozen=True)
class Prove(Mode):
    """Compare with a template that is not stored yet; answered by `Decided`."""

    person_id: str
    template: bytes = field(repr=False)


@dataclass(frozen=True)
class MergeShots:
    """Make one template of a person's shots; answered by `ShotsMerged`. The mode stays."""

    turn: int
    person_id: str
    shots: tuple[bytes, ...] = field(repr=False)


class Check(StrEnum):
    OPTICS = "optics"
    """The camera, each ring and stray light."""
    FOCUS = "focus"
    LIVE_HAND = "live_hand"
    PRINT = "print"
    """Measure a print and, if it is told from the `LIVE_HAND`, set the liveness limits."""


@dataclass(frozen=True)
class Examine:
    """Run a check; answered by `Examined`. Placements go to the check meanwhile, not the mode."""

    request: int
    check: Check


Command = AddHands | RemoveHands | Mode | MergeShots | Examine


@dataclass(frozen=True)
class Ready:
    """The first message of a scanner process. Its gallery is empty and its mode is `Pause`."""


class Fault(StrEnum):
    CAMERA = "camera"
    LEFT_RING = "left_ring"
    RIGHT_RING = "right_ring"
    STRAY_LIGHT = "stray_light"
    RINGS_RESTING = "rings_resting"
    LIMITS = "liveness_limits"


class LivenessState(StrEnum):
    OFF = "off"
    NOT_COMMISSIONED = "on, not commissioned"
    COMMISSIONED = "on, commissioned"


@dataclass(frozen=True)
class Health:
    """Sent once the camera has been tried, then on every change.

    `faults` maps each present fault to a line that says what to fix. While there is one, hands
    may not get in, so the kiosk should offer the PIN.
    """

    faults: dict[Fault, str]
    liveness: LivenessState


@dataclass(frozen=True)
class HandsUnreadable:
    """These templates of an `AddHands` were damaged and left out."""

    hand_ids: tuple[str, ...]
    too_new: tuple[str, ...] = ()
    """Those that are whole, but have the format of a newer release."""


@dataclass(frozen=True)
class HandArrived:
    pass


@dataclass(frozen=True)
class Preview:
    """The live outline, as (x, y) from 0 to 1, about ten times a second until the answer."""

    outline: tuple[tuple[float, float], ...]
    hint: Hint | None


@dataclass(frozen=True)
class HandLeft:
    pass


@dataclass(frozen=True)
class Decided:
    """`captured_at_s` is the `time.monotonic()` of the frames, for dropping a stale answer."""

    turn: int
    decision: Decision
    captured_at_s: float


@dataclass(frozen=True)
class ShotTaken:
    turn: int
    template: bytes = field(repr=False)


class Spoof(StrEnum):
    SCREEN = "screen"
    """It does not follow the rings: a screen or a replay."""
    FLAT = "flat"
    """It is shaded like a flat or bent sheet."""


@dataclass(frozen=True)
class NotLive:
    """A refusal, in any mode, that ends the placement."""

    turn: int
    spoof: Spoof


@dataclass(frozen=True)
class Unusable:
    """A retry, in any mode. If the person then moves the hand, it is scanned again."""

    turn: int
    hint: Hint


@dataclass(frozen=True)
class ShotsMerged:
    """`template` is None if the shots disagree; `owner` is another person who has this hand."""

    turn: int
    template: bytes | None = field(repr=False)
    owner: str | None = None


@dataclass(frozen=True)
class Finding:
    """One line of a self-test. `passed` is None if it could not be tried."""

    name: str
    passed: bool | None
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class Examined:
    request: int
    findings: tuple[Finding, ...]


Answer = Decided | ShotTaken | NotLive | Unusable
Report = (
    Ready
    | Health
    | HandsUnreadable
    | HandArrived
    | Preview
    | HandLeft
    | Answer
    | ShotsMerged
    | Examined
)
