"""Fuse the raw scores into one that means a false-match rate, and set the thresholds.

A logistic regression tells owners from strangers, and is calibrated to the rate at which strangers
reach its score. A small perceptron tells owners from strangers who share a mark, and sets a soft
ceiling on that score.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from appliance.biometrics.arrays import Array
from appliance.biometrics.fitted import Model, fitted
from appliance.biometrics.pose import Pose
from appliance.settings.recognition import Level

MARKED_SCORE = 4.5
"""Where a pair settles that is alike, but plainly through a mark. It opens no door."""

TRIES_A_PLACEMENT = 2
# A small gallery gets the threshold of this many hands: it costs its people little.
FEWEST_HANDS_SEARCHED = 20
FEWEST_HANDS_CLAIMED = 4
_TENFOLD = math.log(10)


def fuse(scores: ArrayLike, model: Model | None = None) -> Array:
    """-log10 of the rate at which one stranger's comparison scores this high.

    The last axis holds the fields of `Scores`. Above about 5 the rate is a fitted tail.
    """
    marks = (model or fitted("fusion"))["against_marks"]
    hidden = np.tanh(
        np.asarray(scores)[..., :-1] @ marks["hidden_weights"] + marks["hidden_biases"]
    )
    ceiling = hidden @ marks["weights"] + marks["bias"]
    ceiling = np.logaddexp(ceiling * _TENFOLD, MARKED_SCORE * _TENFOLD)
    return -np.logaddexp(-likeness(scores, model) * _TENFOLD, -ceiling) / _TENFOLD


def likeness(scores: ArrayLike, model: Model | None = None) -> Array:
    """The same for strangers who share no mark."""
    strangers, parts = (model or fitted("fusion"))["against_strangers"], np.asarray(scores)
    log_odds = parts[..., :-1] @ strangers["weights"]
    as_fists, as_open = (start + slope * log_odds for start, slope in map(strangers.get, Pose))
    return np.where(parts[..., -1] > 0, as_open, as_fists)


def search_threshold(level: Level, hands: int) -> float:
    """For a hand alone, against a gallery of this many."""
    return _threshold(level, max(hands, FEWEST_HANDS_SEARCHED))


def claim_threshold(level: Level, hands: int = 1) -> float:
    """For ID + hand, against the hands of one person."""
    return _threshold(level, max(hands, FEWEST_HANDS_CLAIMED))


def _threshold(level: Level, hands: int) -> float:
    return math.log10(TRIES_A_PLACEMENT * hands / level.stranger_rate)
