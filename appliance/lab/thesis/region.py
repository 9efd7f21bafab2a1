"""The 100×100 region of the back of the hand, on which all the papers' methods work."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.finding.normalize import normalize
from appliance.biometrics.retry import Retry
from appliance.lab.thesis.landmarks import Landmarks, find_landmarks
from appliance.lab.thesis.segmentation import two_means, whole_hand

REGION_PX = 100
WORKING_PX = 800
# The thesis does not place its region. Ours hangs from the pivot line, and is this much wider.
REGION_SIDE = 1.05
# The door's crop takes in the hand's outline; the thesis's region holds only skin.
CROP_SHARE = 0.7
NOISE_SIGMA_PX = 1.0
ILLUMINATION_SIGMA_PX = 8.0
GREYS_PER_DEVIATION = 40


@dataclass(frozen=True)
class Region:
    pixels: np.ndarray
    """uint8, with the knuckles at the top."""
    skin: np.ndarray
    corners: np.ndarray
    """(4, 2) in the frame, clockwise from the region's top left."""
    by_fingers: bool
    """False where there were not five fingers, and the door's crop stood in."""

    def enhanced(self) -> np.ndarray:
        """Figure 3.5 c and d: take away the smooth illumination, and stretch what is left."""
        grey = cv2.GaussianBlur(self.pixels.astype(np.float32), (0, 0), NOISE_SIGMA_PX)
        weight = cv2.GaussianBlur(self.skin.astype(np.float32), (0, 0), ILLUMINATION_SIGMA_PX)
        light = cv2.GaussianBlur(grey * self.skin, (0, 0), ILLUMINATION_SIGMA_PX)
        texture = (grey - light / np.maximum(weight, 1e-6)) * self.skin
        texture *= GREYS_PER_DEVIATION / max(texture[self.skin].std(), 0.1)
        return np.clip(128 + texture, 0, 255).round().astype(np.uint8)


def find_region(frame: np.ndarray) -> Region | None:
    small, factor = working_copy(frame)
    silhouette = whole_hand(two_means(small))
    landmarks = find_landmarks(silhouette)
    corners = _middle_of_crop(small) if landmarks is None else region_corners(landmarks)
    if corners is None:
        return None
    # The rim of the hand is dark, and would pass for a vein.
    skin = cv2.erode(cut(silhouette.astype(np.uint8) * 255, corners), np.ones((5, 5))) > 127
    if not skin.any():
        return None
    return Region(cut(small, corners), skin, corners / factor, by_fingers=landmarks is not None)


def _middle_of_crop(frame: np.ndarray) -> np.ndarray | None:
    crop = normalize(frame)
    if isinstance(crop, Retry):
        return None
    middle = crop.square.centre
    return middle - CROP_SHARE * (crop.square.corners - middle)


def working_copy(frame: np.ndarray) -> tuple[np.ndarray, float]:
    """As uint8 and no larger than is useful, with the factor by which it shrank."""
    factor = min(1.0, WORKING_PX / max(frame.shape))
    size = [max(1, round(side * factor)) for side in frame.shape[::-1]]
    return cv2.convertScaleAbs(cv2.resize(frame, size, interpolation=cv2.INTER_AREA)), factor


def pivot_frame(landmarks: Landmarks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The middle of the four pivots, and the vectors to the right and down of the upright hand.

    Both are as long as the pivot line.
    """
    pivots = np.array([finger.pivot for finger in landmarks.fingers[1:]])
    middle, right = pivots.mean(axis=0), pivots[-1] - pivots[0]
    down = np.array([-right[1], right[0]])
    sign = np.sign((landmarks.reference - middle) @ down) or 1.0
    return middle, sign * right, sign * down


def region_corners(landmarks: Landmarks) -> np.ndarray:
    middle, right, down = pivot_frame(landmarks)
    square = np.array([[-0.5, 0], [0.5, 0], [0.5, 1], [-0.5, 1]]) * REGION_SIDE
    return middle + square @ np.array([right, down])


def cut(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Sampled finely and then averaged, so that hair and noise do not alias."""
    side = 3 * REGION_PX
    target = np.array([[0, 0], [side, 0], [side, side]], np.float32) - 0.5
    to_region = cv2.getAffineTransform(corners[:3].astype(np.float32), target)
    fine = cv2.warpAffine(image, to_region, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(fine, (REGION_PX, REGION_PX), interpolation=cv2.INTER_AREA)
