"""A frame at each halving of its size, to cut squares from without aliasing."""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.finding.square import Square

MAX_STEP_PX = 1.5


class Pyramid:
    def __init__(self, frame: Array) -> None:
        self._levels = [frame]

    def level(self, halvings: int) -> Array:
        while len(self._levels) <= halvings:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[halvings]

    def cut(self, square: Square, size_px: int, border: int = cv2.BORDER_CONSTANT) -> Array:
        halvings = 0
        while square.side_px > MAX_STEP_PX * size_px:
            halvings, square = halvings + 1, square.magnified(0.5)
        # In 8 bits, x86 and ARM round differently, which moves every score.
        return square.cut(self.level(halvings).astype(np.float32, copy=False), size_px, border)
