"""What a person can do about a frame that cannot be used."""

from dataclasses import dataclass
from enum import StrEnum


class Hint(StrEnum):
    NO_HAND = "no_hand"
    CLOSER = "closer"
    CENTRE = "centre"
    MOVE_LEFT = "move_left"
    MOVE_RIGHT = "move_right"
    FURTHER_IN = "further_in"
    DRAW_BACK = "draw_back"
    FARTHER_AWAY = "farther_away"
    SPREAD_FINGERS = "spread_fingers"
    MAKE_A_FIST = "make_a_fist"
    OPEN_THE_HAND = "open_the_hand"
    HOLD_STILL = "hold_still"
    PULL_BACK_SLEEVE = "pull_back_sleeve"
    UNCOVER = "uncover"
    TOO_BRIGHT = "too_bright"
    TOO_DARK = "too_dark"
    FAINT_VEINS = "faint_veins"
    NOT_VEINS = "not_veins"
    SHOTS_DISAGREE = "shots_disagree"


ADVICE = {
    Hint.NO_HAND: "no hand found: show the back of one hand",
    Hint.CLOSER: "the hand is too small: bring it closer",
    Hint.CENTRE: "part of the hand is out of view: move it to the middle",
    Hint.MOVE_LEFT: "part of the hand is out of view: move it to your left",
    Hint.MOVE_RIGHT: "part of the hand is out of view: move it to your right",
    Hint.FURTHER_IN: "the wrist end is out of view: move the hand further in",
    Hint.DRAW_BACK: "the knuckles are out of view: draw the hand back a little",
    Hint.FARTHER_AWAY: "the hand overflows the view: hold it farther from the camera",
    Hint.SPREAD_FINGERS: "the fingers are together: spread them, or make a fist",
    Hint.MAKE_A_FIST: "only fists are enrolled: make a fist",
    Hint.OPEN_THE_HAND: "only open hands are enrolled: open the hand and spread the fingers",
    Hint.HOLD_STILL: "the image is blurred: hold still",
    Hint.PULL_BACK_SLEEVE: "the wrist end is covered: pull back the sleeve",
    Hint.UNCOVER: "too little bare skin: uncover the back of the hand",
    Hint.TOO_BRIGHT: "too bright: move the hand away from the lights",
    Hint.TOO_DARK: "too dark: bring the hand closer to the lights",
    Hint.FAINT_VEINS: "no veins visible: take off any glove and warm the hand",
    Hint.NOT_VEINS: "the pattern is not veins: bare the hand and clean the window",
    Hint.SHOTS_DISAGREE: "the shots do not agree: use the same hand and pose each time",
}


@dataclass(frozen=True)
class Retry:
    """A refusal that the person can mend; a fault of the device is an exception instead."""

    hint: Hint
    measured: float | None = None

    @property
    def advice(self) -> str:
        return ADVICE[self.hint]
