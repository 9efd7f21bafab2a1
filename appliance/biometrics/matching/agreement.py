"""Where two aligned fields agree, and whether a shared mark could account for it.

Two views of one hand agree everywhere, even between the bold lines and in their worst parts. Two
hands with one mark agree only on the mark.
"""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur
from appliance.biometrics.pose import Pose

WORST_AREA = 0.3
WORST_WEIGHT = 0.5
SPREAD_NEEDED = 0.48
"""As a share of the whole correlation."""
# Deep lines are either ink or the veins of a clear image, whose faint parts agree well too. So
# over this range of depths more spread is needed; less so on a fist, which raises its veins.
DEEP_LINES = (0.02, 0.04)
DEEP_LINES_EXTRA = {Pose.FIST: 0.02, Pose.OPEN: 0.05}
DOUBT_RAMP = 0.005
CHECKED_ABOVE = 0.18  # A weaker pair opens no door anyway.


def evidence(area: Mask) -> float:
    """Chance likeness falls with the square root of the area."""
    return float(np.count_nonzero(area) / area.size) ** 0.5


class Agreement:
    def __init__(self, first: Array, second: Array, shared: Mask) -> None:
        products = np.stack([first * second, first * first, second * second])
        self._products = products[..., 0] + products[..., 1]
        self._shared = shared
        self.correlation = self._correlation(shared)
        """Scaled by the evidence of the shared area."""

    def doubt(self, bold: Mask, line_depth: float, pose: Pose) -> float:
        """0 to 1, given where both fields are bold, and how deep the probe's lines are."""
        if self.correlation <= CHECKED_ABOVE:
            return 0.0
        quiet = self._shared & (blur(bold.astype(np.float32), 1.2) < 0.25)
        spread = self._correlation(quiet) + WORST_WEIGHT * self._worst_parts()
        extra = float(np.interp(line_depth, DEEP_LINES, (0, DEEP_LINES_EXTRA[pose])))
        needed = SPREAD_NEEDED * self.correlation + extra
        return min(max((needed - spread) / DOUBT_RAMP, 0.0), 1.0)

    def _correlation(self, area: Mask) -> float:
        sums = self._products.reshape(3, -1) @ area.ravel().astype(np.float32)
        both, first, second = sums.tolist()
        return both / (first * second + 1) ** 0.5 * evidence(area)

    def _worst_parts(self) -> float:
        """The mean local cosine where it is lowest."""
        both, first, second = cv2.split(blur(cv2.merge(list(self._products * self._shared)), 2))
        local = np.sort((both / np.sqrt(first * second + 1))[self._shared])
        return float(local[: 1 + int(WORST_AREA * len(local))].mean())
