"""Measures that tell a vein pattern from cloth, stripes and blur."""

import cv2
import numpy as np
from scipy import fft

from appliance.biometrics.finding.normalize import CROP_PX
from appliance.biometrics.reading.relief import ACROSS, DOWN, RINGS, Relief

MAX_PERIOD_PX = 20
WEDGES = 48

_FREQUENCY = np.hypot(DOWN, ACROSS)
_WEAVE_BAND = (1 - np.exp(-((_FREQUENCY / 0.07) ** 2))) ** 2 * np.exp(-((_FREQUENCY / 0.3) ** 2))
_LINE_BAND = (RINGS >= 5) & (RINGS < 18)
_WEDGE = np.rint(np.arctan2(DOWN, ACROSS) / np.pi * WEDGES).astype(int)[_LINE_BAND] % WEDGES
_WEDGE_SIZES = np.bincount(_WEDGE)


def periodicity(relief: Relief) -> float:
    """0 to 1: how well some shift repeats the pattern while half of that shift inverts it."""
    likeness = fft.fftshift(fft.irfft2(relief.power * _WEAVE_BAND))
    middle = CROP_PX // 2
    half = slice(middle - MAX_PERIOD_PX // 2, middle + MAX_PERIOD_PX // 2 + 1)
    whole = slice(middle - MAX_PERIOD_PX, middle + MAX_PERIOD_PX + 1, 2)
    repeats = cv2.dilate(likeness, np.ones((2, 2), np.uint8))[whole, whole]
    return float(np.minimum(repeats, -likeness[half, half]).max() / likeness[middle, middle])


def straightness(relief: Relief) -> float:
    """The power of the strongest direction, over the mean of all directions."""
    return float((np.bincount(_WEDGE, relief.excess_power[_LINE_BAND]) / _WEDGE_SIZES).max())


def blurriness(relief: Relief) -> float:
    """The power of wide waves over that of waves as narrow as a vein.

    With its veins blurred away a fist still shows its own tendons, which must not admit it.
    """
    return float(relief.ring_power[2:5].mean() / relief.ring_power[6:9].mean())
