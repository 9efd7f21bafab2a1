"""The fusion and the quality gate, fitted by scikit-learn and reduced to their numbers."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from appliance.biometrics.arrays import Array
from appliance.biometrics.fitted import Model
from appliance.biometrics.matching.comparison import Scores
from appliance.biometrics.matching.fusion import MARKED_SCORE, fuse, likeness, search_threshold
from appliance.biometrics.pose import Pose
from appliance.biometrics.reading.quality import shortfalls
from appliance.lab.dataset import DatasetError
from appliance.lab.fitting.examples import PLAIN, Pair
from appliance.settings.recognition import Level

LIKENESS_SCORES = ("ridge", "ica", "lem", "worst_third", "middle_third")
REGULARIZATION = 0.3
# Below this ridge score nothing tells an owner from a stranger: the crop was hopeless.
HOPELESS_RIDGE = 0.18
PLAIN_OWNER_WEIGHT = 4
# An owner with ink that escaped masking looks too much like a stranger with the same.
INKS = ("soft drawing", "faded drawing", "pen", "tattoo", "dirt", "scratch", "banding", "stripes")
HIDDEN_UNITS = 16
WEIGHT_DECAY = 5.0
MARKED_RATE = 1e-4
"""The share of marked strangers, all kinds of mark counting alike, at the lowest threshold."""
# A mark is shared with few of the enrolled hands, so a larger gallery asks for little more.
CEILING_SLOPE = 1.5
FEWEST_EXAMPLES = 20
USUAL_QUANTILE = 0.25


def fit_fusion(examples: Array, without: Collection[str] = ()) -> Model:
    """`without` names fields of `Scores` to leave out."""
    owners = examples[(examples["pair"] == Pair.OWNER) & ~_is_marked_owner(examples)]
    owners = owners[(owners["scores"][:, 0] > HOPELESS_RIDGE) & ~np.isin(owners["change"], INKS)]
    owners = owners.repeat(np.where(owners["change"] == PLAIN, PLAIN_OWNER_WEIGHT, 1))
    strangers, marked = (
        examples[examples["pair"] == x] for x in (Pair.STRANGER, Pair.MARKED_STRANGER)
    )
    used = [name for name in Scores._fields[:-1] if name not in without]
    model = {"against_strangers": _against_strangers(owners["scores"], strangers["scores"], used)}
    return model | {"against_marks": _against_marks(owners["scores"], marked, used, model)}


def _against_strangers(owners: Array, strangers: Array, used: Collection[str]) -> Model:
    """A pose with no examples borrows the other's tail."""
    inputs, is_owner, _, scales = _standardised(owners, strangers, {*used} & {*LIKENESS_SCORES})
    weights = LogisticRegression(C=REGULARIZATION).fit(inputs, is_owner).coef_[0] * scales
    log_odds, model = strangers[:, :-1] @ weights, {"weights": weights}
    for pose in Pose:
        own = (strangers[:, -1] > 0) == (pose is Pose.OPEN)
        own = log_odds[own] if own.mean() > 0.05 else log_odds
        model[pose] = _cautious_tail(own)
    return _rounded(model)


def _against_marks(owners: Array, marked: Array, used: Collection[str], model: Model) -> Model:
    """It learns from the pairs that are alike enough to matter, and is not told the pose."""
    _, kinds, counts = np.unique(marked["change"], return_inverse=True, return_counts=True)
    shares, marked = 1 / (counts[kinds] * len(counts)), marked["scores"]
    owners, alike = (one[likeness(one, model) > MARKED_SCORE - 0.5] for one in (owners, marked))
    inputs, is_owner, means, scales = _standardised(owners, alike, used)
    perceptron = MLPClassifier(
        (HIDDEN_UNITS,), "tanh", solver="lbfgs", alpha=WEIGHT_DECAY, max_iter=3000, random_state=0
    ).fit(inputs, is_owner)
    hidden_weights, weights = perceptron.coefs_[0] * scales[:, None], perceptron.coefs_[1][:, 0]
    hidden_biases = perceptron.intercepts_[0] - means @ hidden_weights

    lowest = search_threshold(Level.STANDARD, 1)
    passing = likeness(marked, model) >= lowest
    log_odds = np.tanh(marked[passing, :-1] @ hidden_weights + hidden_biases) @ weights
    start, slope = _tail(log_odds, shares[passing], min(20 * MARKED_RATE, shares[passing].sum()))
    limit = (-np.log10(MARKED_RATE) - start) / slope
    return _rounded(
        {
            "hidden_weights": hidden_weights,
            "hidden_biases": hidden_biases,
            "weights": CEILING_SLOPE * weights,
            "bias": lowest - CEILING_SLOPE * limit,
        }
    )


def _standardised(owners: Array, others: Array, used: Collection[str]) -> tuple[Array, ...]:
    """The inputs, which are owners', and the means and scales. An unused score's scale is 0."""
    if min(len(owners), len(others)) < FEWEST_EXAMPLES:
        raise DatasetError("there are too few hands to fit on: add more people")
    scores = np.vstack([owners, others])[:, :-1].astype(float)
    means = scores.mean(axis=0)
    scales = [name in used for name in Scores._fields[:-1]] / (scores.std(axis=0) + 1e-3)
    return (scores - means) * scales, np.arange(len(scores)) < len(owners), means, scales


def fit_quality(examples: Array, fusion: Model) -> Model:
    """Whether an owner's picture matches a clean template, from its signs alone."""
    owners = examples[(examples["pair"] == Pair.OWNER) & examples["all_shots"]]
    owners = owners[~_is_marked_owner(owners)]
    matched = fuse(owners["scores"], fusion) >= search_threshold(Level.STANDARD, 1)
    usual = np.quantile(owners["signs"][owners["change"] == PLAIN], USUAL_QUANTILE, axis=0)
    inputs = shortfalls(owners["signs"], usual)
    while True:
        regression = LogisticRegression(C=10, max_iter=1000).fit(inputs, matched)
        costs = -regression.coef_[0]
        if costs.min() >= 0:
            return _rounded({"usual": usual, "costs": costs, "log_odds": regression.intercept_[0]})
        # No fault can help.
        inputs[:, costs.argmin()] = 0


def _is_marked_owner(examples: Array) -> Array:
    """An owner's likeness to a template with the same mark is partly the mark's."""
    return (examples["pair"] == Pair.OWNER) & np.char.startswith(examples["change"], "shared")


def _cautious_tail(log_odds: Array) -> tuple[float, float]:
    """The steepest line from the 99th percentile that flatters none of the strangers beyond it.

    A few strangers' alignments settle as an owner's would, so the tail is heavier than it starts.
    """
    highest = np.sort(log_odds)[::-1][: len(log_odds) // 100]
    rarity = -np.log10(np.arange(1, len(highest) + 1) / len(log_odds))
    far = slice(len(highest) // 10 + 1)
    slope = np.min((rarity[far] - rarity[-1]) / (highest[far] - highest[-1]))
    return rarity[-1] - slope * highest[-1], slope


def _tail(log_odds: Array, shares: Array, rate: float) -> tuple[float, float]:
    """-log10 of the share that scores higher, as a line through `rate` and a tenth of it."""
    order = np.argsort(-log_odds)
    start, tenth = np.interp((rate, rate / 10), shares[order].cumsum(), log_odds[order])
    slope = 1 / (tenth - start)
    return -np.log10(rate) - slope * start, slope


def _rounded(model: Mapping[Any, Any]) -> Model:
    return {str(name): np.round(np.asarray(x, float), 4).tolist() for name, x in model.items()}
