"""From a binary vein map to lines one pixel wide."""

import numpy as np
from skimage.morphology import skeletonize

from appliance.biometrics.arrays import Mask, components


def remove_specks(binary: Mask, min_area_px: int = 30) -> Mask:
    """Erase small islands."""
    _, labels = components(binary)
    return binary & (np.bincount(labels.ravel()) >= min_area_px).take(labels)


def thin(binary: Mask) -> Mask:
    """Zhang and Suen's thinning."""
    return skeletonize(binary, method="zhang")
