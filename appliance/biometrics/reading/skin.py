"""Which pixels of a crop are bare skin: not ink, a plaster, a cuff, the background or glare."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur, halved
from appliance.biometrics.finding.normalize import CROP_PX, Crop, log_intensity
from appliance.biometrics.network import run_network

CLIPPED_LEVEL = 253.5
CLIPPED_PX = 2.0


@dataclass(frozen=True)
class Skin:
    hand: Mask
    """With whatever lies on it."""
    bare: Mask
    clipped: Mask
    """The part of the hand that is over-exposed."""
    suspicion: Array
    """At half the size: the log odds that something lies on the skin."""


def find_skin(crop: Crop) -> Skin:
    odds = run_network("skin", skin_input(crop.pixels))
    hand, covered = (cv2.resize(one, (CROP_PX, CROP_PX)) > 0 for one in odds)
    hand &= crop.in_view
    clipped = hand & (blur(crop.pixels, CLIPPED_PX) > CLIPPED_LEVEL)
    return Skin(hand, hand & ~covered & ~clipped, clipped, odds[1])


def skin_input(pixels: Array) -> Array:
    """At half the size: the shade, the fine detail, and how sharply the shade bends.

    What lies on the skin is sharper than what lies under it. A network this small would be slow
    to find that measure by itself.
    """
    logarithm = log_intensity(pixels)
    small = halved(logarithm)
    level = np.sort(small[::4, ::4], axis=None)[-40]
    detail = np.arcsinh(40 * (logarithm - blur(logarithm, 1.5)))
    bends = (
        halved(_curvature(logarithm)),
        halved(_curvature(blur(logarithm, 0.9))),
        _curvature(small),
    )
    return np.stack(
        [
            2 * (small - level) + 1,
            *(detail[row::2, column::2] for row in (0, 1) for column in (0, 1)),
            *(np.log(100 * bend + 0.15) for bend in bends),
        ]
    )


def _curvature(image: Array) -> Array:
    """How much more the image bends one way than the other."""
    straight = cv2.filter2D(image, -1, np.array([[0, -1, 0], [1, 0, 1], [0, -1, 0]], np.float32))
    return cv2.magnitude(straight, cv2.Sobel(image, -1, 1, 1, scale=0.5))
