"""Tell a weave or stripes from veins, where they are too faint for the skin finder."""

import cv2
import numpy as np
from scipy import fft

from appliance.biometrics.finding.normalize import CROP_PX
from appliance.biometrics.reading.relief import ACROSS, DOWN, Relief

MAX_PERIODICITY = 0.3
"""Such a pattern makes any two hands agree everywhere. Real hands reach 0.26."""
MAX_PERIOD_PX = 20

_FREQUENCY = np.hypot(DOWN, ACROSS)
_WEAVE_BAND = (1 - np.exp(-((_FREQUENCY / 0.07) ** 2))) ** 2 * np.exp(-((_FREQUENCY / 0.3) ** 2))


def periodicity(relief: Relief) -> float:
    """0 to 1: how well some shift repeats the pattern while half of that shift inverts it."""
    likeness = fft.fftshift(fft.irfft2(relief.power * _WEAVE_BAND))
    middle = CROP_PX // 2
    half = slice(middle - MAX_PERIOD_PX // 2, middle + MAX_PERIOD_PX // 2 + 1)
    whole = slice(middle - MAX_PERIOD_PX, middle + MAX_PERIOD_PX + 1, 2)
    repeats = cv2.dilate(likeness, np.ones((2, 2), np.uint8))[whole, whole]
    return float(np.minimum(repeats, -likeness[half, half]).max() / likeness[middle, middle])
