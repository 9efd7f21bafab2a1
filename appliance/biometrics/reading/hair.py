"""Read a hairy hand from the skin between its hairs."""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur, depth_inside, disc, halved, typical
from appliance.biometrics.finding.normalize import DARK_LEVEL, Crop

# Noise strays as far to the bright side as to the dark; hairs are only dark.
HAIRY_LOPSIDEDNESS = 1.3
# Lengths are in pixels of the crop's detail.
HAIR_RADIUS_PX = 2
SKIN_PX = 2.5
FILL_PX = 2.0
NOISE_MULTIPLE = 3.0
LEAST_NOISE = 0.3  # Whole grey levels give this much.
PASSES = 2


def without_hair(crop: Crop, bare: Mask) -> Array:
    """The crop's pixels. Each pass judges the skin's shade from what the last took for skin."""
    image = crop.detail
    if _lopsidedness(image, depth_inside(bare) > 3) < HAIRY_LOPSIDEDNESS:
        return crop.pixels
    bare = bare.repeat(2, axis=0).repeat(2, axis=1)
    # A closing fills a hair, and leaves a vein.
    closed = cv2.morphologyEx(image, cv2.MORPH_CLOSE, disc(HAIR_RADIUS_PX))
    narrow = closed - image
    roughness = 3 * typical(np.abs(closed - cv2.blur(closed, (3, 3))), bare) + LEAST_NOISE
    skin = _below(narrow, 4 * roughness)
    for _ in range(PASSES):
        darkness = _mean_of(image, skin, SKIN_PX) - image
        noise = 1.48 * typical(-darkness, bare & (darkness < 0)) + LEAST_NOISE
        skin = _below(np.minimum(darkness, narrow).clip(0), NOISE_MULTIPLE * noise)
        # A hair's flanks are shaded too.
        skin = skin * cv2.pow(cv2.blur(skin, (3, 3)), 8) + 1e-9
    return halved(image * skin + (1 - skin) * _mean_of(image, skin, FILL_PX))


def _lopsidedness(image: Array, inner: Mask) -> float:
    dips = (cv2.Laplacian(image, -1)[::2, ::2] / (image[::2, ::2] + DARK_LEVEL))[inner]
    if not len(dips):
        return 0.0
    low, middle, high = np.sort(dips)[(np.array([0.05, 0.5, 0.95]) * len(dips)).astype(int)]
    return float((high - middle) / (middle - low + 1e-6))


def _below(values: Array, limit: float) -> Array:
    """From 1 to 0, softly."""
    return 1 / (1 + cv2.pow(values / limit, 6))


def _mean_of(image: Array, weight: Array, sigma_px: float) -> Array:
    return blur(image * weight, sigma_px) / blur(weight, sigma_px)
