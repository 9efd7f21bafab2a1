"""Yasuda's binarization (Yüksel 2010, section 3.3.1.5)."""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask

# The thesis gives no thresholds. These were chosen on real hands, on a scale of 0 to 255.
SMOOTH_BELOW_RANGE = 50
MIN_WINDOW_RANGE = 24
DARK_BELOW = 200
MIN_DEVIATION = 60
WINDOW_PX = 31

_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.float32) / 8


def yasuda(image: Array) -> Mask:
    """Return the dark lines of a grey image."""
    stretched = image.astype(np.float32)
    cv2.normalize(stretched, stretched, 0, 255, cv2.NORM_MINMAX)

    low, high = _extremes(stretched, 3)
    smooth = np.where(
        high - low > SMOOTH_BELOW_RANGE, stretched, cv2.filter2D(stretched, -1, _NEIGHBOURS)
    )

    low, high = _extremes(smooth, WINDOW_PX)
    mean = cv2.blur(smooth, (WINDOW_PX, WINDOW_PX))
    background = (high - low < MIN_WINDOW_RANGE) | (smooth > mean)
    expanded = np.where(background, np.float32(255), (smooth - low) / (mean - low + 1e-3) * 255)

    variance = cv2.blur(expanded**2, (3, 3)) - cv2.blur(expanded, (3, 3)) ** 2
    return (_extremes(expanded, 3)[0] < DARK_BELOW) | (variance > MIN_DEVIATION**2)


def _extremes(image: Array, side_px: int) -> tuple[Array, Array]:
    square = np.ones((side_px, side_px), np.uint8)
    return cv2.erode(image, square), cv2.dilate(image, square)
