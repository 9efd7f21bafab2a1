"""The edges and weave of tape and plasters that have nearly the skin's own shade.

At any one place they are lost in the noise. Summed along their length they stand out, because they
are straight and, unlike anything under the skin, sharp.
"""

from functools import cache

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur, halved, typical
from appliance.biometrics.pose import Pose

# Gaussian widths, in pixels of the image that is filtered.
SHADING_PX = 2.5
ACROSS_PX = 0.9
ALONG_PX = 7.0
NOISE_PX = 3.0

DIRECTIONS = 20
FADE_PX = (3, 7)  # The hand's own outline is a sharp edge too.
NOISE_FLOOR = 0.2
NOISE_MULTIPLE = 3.8
# A clean camera has little noise to hide veins and hair in. So an edge must also beat the answer
# at half size, which is that of veins: by the first of these where it lies, and by the second
# over the hand's median.
MIN_SHARPNESS = {Pose.FIST: 0.8, Pose.OPEN: 0.68}  # A fist raises its veins.
MIN_DEPTH = 1.6
MAX_SHARPNESS = 1.4  # Hair is finer still, and too fine to reach the ridge field.


def straight_edges(logarithm: Array, from_outline_px: Array, unclipped: Mask, pose: Pose) -> Array:
    """Above 1 on such an edge."""
    start_px, end_px = FADE_PX
    inner = (from_outline_px > end_px) & unclipped
    weight = np.clip((from_outline_px - start_px) / (end_px - start_px), 0, 1)
    height = (logarithm - blur(logarithm, SHADING_PX)) * weight
    answers = _answers(height, ALONG_PX, DIRECTIONS)
    strongest, noise = answers.max(axis=0), answers.mean(axis=0)
    noise = blur(noise, NOISE_PX) + NOISE_FLOOR * typical(noise, inner)
    veins = _answers(halved(height), ALONG_PX / 2, DIRECTIONS // 2).max(axis=0)
    veins = cv2.resize(veins, height.shape)
    limit = np.maximum(NOISE_MULTIPLE * noise, MIN_DEPTH * typical(veins, inner))
    sharp = (strongest > MIN_SHARPNESS[pose] * veins) & (strongest < MAX_SHARPNESS * veins)
    return (inner & sharp) * strongest / limit


def _answers(image: Array, along_px: float, directions: int) -> Array:
    spectrum = cv2.dft(image, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)
    waves = (cv2.idft(spectrum * one) for one in _filters(len(image), along_px, directions))
    return np.stack([cv2.magnitude(*cv2.split(one)) for one in waves])


@cache
def _filters(side_px: int, along_px: float, directions: int) -> Array:
    """Third derivatives of long Gaussians. One-sided, so that their answers have no ripple."""
    waves = 2 * np.pi * np.fft.fftfreq(side_px)
    angles = (np.arange(directions) * np.pi / directions)[:, None, None]
    across = (waves * np.cos(angles) + waves[:, None] * np.sin(angles)) * ACROSS_PX
    along = (waves[:, None] * np.cos(angles) - waves * np.sin(angles)) * along_px
    gains = np.maximum(across, 0) ** 3 * np.exp(-(across**2 + along**2) / 2)
    # Rounding rids the tails of denormal numbers, which would treble the time.
    return np.repeat(gains.round(8).astype(np.float32)[..., None], 2, axis=-1)
