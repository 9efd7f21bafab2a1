"""Fit the fusion's weights and the tail of strangers' scores."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching.fusion import Calibration, Tail

WEAKEST_SHARE = 1 / 8
Pairs = tuple[Array, Array]
"""The genuine and the impostor comparisons of one trial, as rows of `Scores`."""


def fit(trials: Sequence[Pairs], parts: Sequence[int] = (0, 1, 2)) -> Calibration:
    """Use only these parts of `Scores`. A pose that the trials lack gets the other's tail."""
    weights = np.zeros(3)
    weights[list(parts)] = np.mean([_weights(*pairs, parts) for pairs in trials], axis=0)
    impostor = np.concatenate([impostor for _, impostor in trials])
    totals, both_open = impostor[:, :3] @ weights, impostor[:, 4] > 0
    tails = (_tail(totals[pose] if pose.any() else totals) for pose in (~both_open, both_open))
    return Calibration(tuple(weights.round(3).tolist()), *tails)


def _weights(genuine: Array, impostor: Array, parts: Sequence[int]) -> Array:
    """Fisher's direction, with no negative weight, from strangers to the weakest genuine pairs."""
    genuine, impostor = genuine[:, parts], impostor[:, parts]
    weakest = genuine[np.argsort(genuine.sum(axis=1))[: 1 + int(WEAKEST_SHARE * len(genuine))]]
    root = np.linalg.cholesky(np.atleast_2d(np.cov(impostor.T)))
    gap = np.linalg.solve(root, weakest.mean(axis=0) - impostor.mean(axis=0))
    weights = nnls(root.T, gap)[0]
    return weights / weights.sum()


def _tail(impostor: Array) -> Tail:
    """The exponential through the 99th and 99.9th percentiles.

    Measured tails fall ever faster beyond them, so the fit errs towards refusing.
    """
    one_in_a_hundred, one_in_a_thousand = np.quantile(impostor, (0.99, 0.999)).tolist()
    return Tail(round(one_in_a_thousand, 4), round(one_in_a_thousand - one_in_a_hundred, 4))
