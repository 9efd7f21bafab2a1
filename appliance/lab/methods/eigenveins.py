"""Khan, Subramanian and Khan's eigenveins: PCA on the coordinates of the vein skeleton.

The paper names its steps but gives none of their sizes or thresholds; those below are ours.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage, signal
from skimage.filters import threshold_otsu
from sklearn.decomposition import PCA

from appliance.biometrics.reading.skeleton import thin
from appliance.lab.methods.base import RegionMatcher
from appliance.lab.methods.shapes import FARTHEST_PX, crossing_numbers
from appliance.lab.thesis.region import Region

BACKGROUND_DISC_PX = 15
CONTRAST_LIMIT = 8
CONTRAST_TILES = (4, 4)
VEIN_SIGMA_PX = 3.0
MATCHED_FILTER_LENGTH_PX = 15
MATCHED_FILTER_ORIENTATIONS = 12
SPUR_PX = 5
ANCHORS_A_SIDE = 16
VARIANCE_KEPT = 0.95
MAX_DISTANCE_FROM_SPACE_PX = 15.0


def subtract_background(image: np.ndarray) -> np.ndarray:
    """Section III. An opening removes thin bright things, so it works on the negative."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (BACKGROUND_DISC_PX, BACKGROUND_DISC_PX))
    negative = 255 - image
    return negative - cv2.morphologyEx(negative, cv2.MORPH_OPEN, disc)


def matched_filter(image: np.ndarray) -> np.ndarray:
    """The best answer of a short bright line with a Gaussian profile, over all its directions."""
    reach = int(np.hypot(3 * VEIN_SIGMA_PX, MATCHED_FILTER_LENGTH_PX / 2))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    answers = []
    for angle in np.linspace(0, np.pi, MATCHED_FILTER_ORIENTATIONS, endpoint=False):
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        inside = (abs(across) <= 3 * VEIN_SIGMA_PX) & (abs(along) <= MATCHED_FILTER_LENGTH_PX / 2)
        profile = np.exp(-0.5 * (across / VEIN_SIGMA_PX) ** 2)
        kernel = (profile - profile[inside].mean()) * inside / inside.sum()
        answers.append(cv2.filter2D(image.astype(np.float32), -1, kernel))
    return np.max(answers, axis=0)


def prune(skeleton: np.ndarray) -> np.ndarray:
    """Wear every end back by a spur's length, then let the ends that are left grow again."""
    core = skeleton.copy()
    for _ in range(SPUR_PX):
        core &= crossing_numbers(core) > 1
    ends = crossing_numbers(core) == 1
    regrown = ndimage.binary_dilation(ends, np.ones((3, 3)), SPUR_PX, mask=skeleton & ~core)
    return core | regrown


def vein_skeleton(region: Region) -> np.ndarray:
    """Sections III and IV, in the paper's order."""
    veins = subtract_background(region.pixels) * region.skin
    cv2.normalize(veins, veins, 0, 255, cv2.NORM_MINMAX)
    stretched = cv2.createCLAHE(CONTRAST_LIMIT, CONTRAST_TILES).apply(veins)
    matched = matched_filter(stretched > threshold_otsu(stretched))
    if not np.ptp(matched):
        return np.zeros_like(region.skin)
    # Where the image is flat, the Wiener filter divides by zero and then takes the local mean.
    with np.errstate(divide="ignore", invalid="ignore"):
        smooth = ndimage.uniform_filter(signal.wiener(matched, 5), 3)
    return prune(thin(smooth > threshold_otsu(smooth)))


def coordinates(skeleton: np.ndarray) -> np.ndarray:
    """The (x, y) of the skeleton pixel nearest to each point of a fixed grid, as one vector.

    The paper does not say how skeletons of different lengths become vectors of one length.
    """
    if not skeleton.any():
        return np.zeros(2 * ANCHORS_A_SIDE**2, np.float32)
    nearest = ndimage.distance_transform_edt(~skeleton, return_distances=False, return_indices=True)
    anchors = ((np.arange(ANCHORS_A_SIDE) + 0.5) * len(skeleton) / ANCHORS_A_SIDE).astype(int)
    return nearest[::-1, anchors][:, :, anchors].transpose(1, 2, 0).ravel().astype(np.float32)


class EigenveinMatcher(RegionMatcher):
    """Distances are given as the root mean square over the points, in pixels."""

    eigenveins: np.ndarray

    def describe(self, region: Region) -> np.ndarray:
        return coordinates(vein_skeleton(region))

    def distance_from_space_px(self, probe: np.ndarray) -> float:
        centred = probe - self._mean
        residual = centred - centred @ self.eigenveins.T @ self.eigenveins
        return float(np.linalg.norm(residual)) / ANCHORS_A_SIDE

    def _enrol(self, templates: Sequence[np.ndarray]) -> None:
        vectors = np.array(templates)
        self._mean = vectors.mean(axis=0)
        if np.ptp(vectors, axis=0).any():
            self.eigenveins = PCA(VARIANCE_KEPT, svd_solver="full").fit(vectors).components_
        else:
            self.eigenveins = np.empty((0, vectors.shape[1]))
        self._weights = (vectors - self._mean) @ self.eigenveins.T

    def _shot_scores(self, probe: np.ndarray) -> np.ndarray:
        if self.distance_from_space_px(probe) > MAX_DISTANCE_FROM_SPACE_PX:
            return np.full(len(self._weights), -FARTHEST_PX)
        weights = (probe - self._mean) @ self.eigenveins.T
        return -np.linalg.norm(self._weights - weights, axis=1) / ANCHORS_A_SIDE
