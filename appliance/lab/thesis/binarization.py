"""Section 3.3: five ways to tell veins (True) from skin, and four measures of how well."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_niblack, threshold_otsu

from appliance.biometrics.reading.skeleton import remove_specks, thin
from appliance.lab.thesis.region import Region
from appliance.lab.thesis.yasuda import yasuda

BERNSEN_WINDOW_PX = 31
BERNSEN_MIN_CONTRAST = 15
LOCAL_WINDOW_PX = 15
NIBLACK_K = -0.2
WANG_OFFSET = 2
MIN_VEIN_AREA_PX = 60  # The thesis gives none; this was chosen on real hands.


def bernsen(image: np.ndarray) -> np.ndarray:
    """Equation 3.1 prints a difference; the threshold is the mean that its text describes."""
    low = ndimage.minimum_filter(image, BERNSEN_WINDOW_PX).astype(float)
    high = ndimage.maximum_filter(image, BERNSEN_WINDOW_PX).astype(float)
    return (image < (low + high) / 2) & (high - low >= BERNSEN_MIN_CONTRAST)


def niblack(image: np.ndarray) -> np.ndarray:
    # scikit-image subtracts k deviations where equation 3.2 adds them.
    return image < threshold_niblack(image, LOCAL_WINDOW_PX, k=-NIBLACK_K)


def wang(image: np.ndarray) -> np.ndarray:
    return image < ndimage.uniform_filter(image.astype(float), LOCAL_WINDOW_PX) - WANG_OFFSET


def otsu(image: np.ndarray) -> np.ndarray:
    return image <= threshold_otsu(image)


BINARIZERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Yasuda": yasuda,
    "Bernsen": bernsen,
    "Niblack": niblack,
    "Wang": wang,
    "Otsu": otsu,
}


def skeleton_of(region: Region) -> np.ndarray:
    """Section 3.3.3: Yasuda's binarization, noise removal and thinning."""
    return thin(remove_specks(yasuda(region.enhanced()) & region.skin, MIN_VEIN_AREA_PX))


@dataclass(frozen=True)
class Agreement:
    """Equations 3.6 to 3.9."""

    accuracy: float
    misclassification_error: float
    hausdorff_px: float
    modified_hausdorff_px: float


def agreement(truth: np.ndarray, found: np.ndarray) -> Agreement:
    accuracy = float(np.mean(truth == found))
    to_found, to_truth = distance_map(found)[truth], distance_map(truth)[found]
    hausdorff_px = max(to_found.max(initial=0), to_truth.max(initial=0))
    return Agreement(accuracy, 1 - accuracy, float(hausdorff_px), float(to_found.mean()))


def distance_map(points: np.ndarray) -> np.ndarray:
    """From each pixel to the nearest True one; the image's diagonal if there is none."""
    if not points.any():
        return np.full(points.shape, np.hypot(*points.shape), np.float32)
    return ndimage.distance_transform_edt(~points).astype(np.float32)
