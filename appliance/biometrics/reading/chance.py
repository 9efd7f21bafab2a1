"""How easily a ridge field resembles others by chance."""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur

# The value of a usual single shot, which makes the result about 1.
USUAL = 0.0313


def chance_likeness(field: Array, mask: Mask) -> float:
    """The spread of its correlation with strangers' fields, against a usual hand's.

    It grows as the field's energy gathers in fewer frequencies and in fewer places. Dividing by
    it lets one threshold serve clean and noisy cameras, and single and merged shots.
    """
    energy = blur(cv2.magnitude(*cv2.split(field)) ** 2, 2)[mask]
    if not energy.any():
        return 1.0
    power = cv2.magnitude(*cv2.split(cv2.dft(field))) ** 2
    spectrum = blur(np.fft.fftshift(power / power.sum()), 1.5)
    gathering = (spectrum**2).sum() * (energy**2).mean() / energy.mean() ** 2
    return float(np.sqrt(gathering)) / USUAL
