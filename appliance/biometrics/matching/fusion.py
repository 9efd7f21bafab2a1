"""Fuse the raw scores into one that means a false-match rate, and set the thresholds."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from appliance.biometrics.arrays import Array
from appliance.settings.recognition import Level


class Tail(NamedTuple):
    one_in_a_thousand: float
    """The weighted sum that one stranger's comparison in 1,000 reaches."""
    tenfold: float
    """The further rise that makes it ten times rarer."""


class Calibration(NamedTuple):
    weights: tuple[float, ...]
    """Of the ridge, ICA and LEM scores."""
    fists: Tail
    open_hands: Tail


# `veingate-sim accuracy` fits these; docs/recognition.md gives the method.
CALIBRATION = Calibration(
    weights=(0.798, 0.179, 0.022), fists=Tail(0.194, 0.0339), open_hands=Tail(0.1818, 0.0223)
)
# Doubt draws a score towards the first of these, but not below the second, which opens no door.
DOUBTED_SCORE = 3.5
HARMLESS_SCORE = 4.5

TRIES_A_PLACEMENT = 2
# A small gallery gets the threshold of this many hands: it costs its people little.
FEWEST_HANDS_SEARCHED = 20
FEWEST_HANDS_CLAIMED = 4


def fuse(scores: ArrayLike, calibration: Calibration = CALIBRATION) -> Array:
    """-log10 of the rate at which one stranger's comparison scores this high.

    The last axis holds the fields of `Scores`. Above about 5 the rate is a fitted tail.
    """
    parts = np.asarray(scores, float)
    total = parts[..., :3] @ calibration.weights
    as_fists, as_open = (3 + (total - start) / tenfold for start, tenfold in calibration[1:])
    score = np.where(parts[..., 4] > 0, as_open, as_fists)
    doubted = score - parts[..., 3] * np.maximum(score - DOUBTED_SCORE, 0)
    return np.maximum(doubted, np.minimum(score, HARMLESS_SCORE))


def search_threshold(level: Level, hands: int) -> float:
    """For a hand alone, against a gallery of this many."""
    return _threshold(level, max(hands, FEWEST_HANDS_SEARCHED))


def claim_threshold(level: Level, hands: int = 1) -> float:
    """For ID + hand, against the hands of one person."""
    return _threshold(level, max(hands, FEWEST_HANDS_CLAIMED))


def _threshold(level: Level, hands: int) -> float:
    return math.log10(TRIES_A_PLACEMENT * hands / level.stranger_rate)
