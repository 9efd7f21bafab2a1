"""A crop with the hand's shading taken out, and its spectrum."""

import numpy as np
from scipy import fft

from appliance.biometrics.arrays import Array, Mask, blur, depth_inside, local_mean, typical
from appliance.biometrics.finding.normalize import CROP_PX, log_intensity

# Gaussian widths and margins, in crop pixels.
SHADING_PX = 4.5
CONTRAST_PX = 6.0
MARGIN_PX = 1.5
FADE_PX = 3.0

DOWN = fft.fftfreq(CROP_PX).astype(np.float32)[:, None]
ACROSS = fft.rfftfreq(CROP_PX).astype(np.float32)
"""The frequencies of the spectrum's rows and columns, in cycles a pixel."""
RINGS = np.minimum(np.hypot(DOWN, ACROSS) * CROP_PX / 2, CROP_PX // 4).astype(int)
"""Ring n holds waves of about 2n cycles a crop."""
_RING_SIZES = np.bincount(RINGS.ravel())


class Relief:
    def __init__(self, pixels: Array, skin: Mask) -> None:
        depth = depth_inside(np.pad(skin[1:-1, 1:-1], 1))
        self.inner = depth > MARGIN_PX
        self.weight = np.clip((depth - MARGIN_PX) / FADE_PX, 0, 1)
        inner = self.inner.astype(np.float32)

        logarithm = log_intensity(pixels) * inner
        self.height = (logarithm - local_mean(logarithm, inner, SHADING_PX)) * inner
        smooth = blur(self.height, 1.2)
        self.detail = smooth - blur(smooth, 2.5)
        """The part of `height` that is about as wide as a vein."""

        energy = self.height**2
        floor = 0.3 * typical(energy, self.inner)
        even = self.height / np.sqrt(local_mean(energy, inner, CONTRAST_PX) + floor)
        self.spectrum = fft.rfft2(even * self.weight)
        self.power = self.spectrum.real**2 + self.spectrum.imag**2 + 1e-9
        self.ring_power = np.bincount(RINGS.ravel(), self.power.ravel()) / _RING_SIZES
        self.excess_power = self.power / self.ring_power.astype(np.float32).take(RINGS)
        """Each wave's power over the mean of its ring."""
