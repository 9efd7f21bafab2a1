import numpy as np
import pytest

from appliance.biometrics.matching.fusion import fuse
from appliance.lab.door.calibration import fit


def test_the_fit_recovers_each_poses_known_tail():
    rng = np.random.default_rng(0)
    fists = rng.exponential(0.02, (300_000, 5)) * [1, 1, 1, 0, 0]
    open_hands = rng.exponential(0.01, (300_000, 5)) * [1, 1, 1, 0, 0] + [0, 0, 0, 0, 1]
    trials = [
        (np.tile([1, mean, mean, 0, 0], (50, 1)), x)
        for mean, x in ((0.02, fists), (0.01, open_hands))
    ]
    calibration = fit(trials)
    assert calibration.weights == pytest.approx((1, 0, 0), abs=0.01)
    # An exponential passes its scale × ln(10⁶) once in a million.
    rare = [[0.02 * np.log(1e6), 0, 0, 0, 0], [0.01 * np.log(1e6), 0, 0, 0, 1]]
    assert fuse(rare, calibration) == pytest.approx([6, 6], abs=0.25)
