"""The door's line edge map: Yasuda binarization, skeleton, line segments."""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, Trace, blur, typical
from appliance.biometrics.reading.binarize import yasuda
from appliance.biometrics.reading.segments import lengths, trace_segments
from appliance.biometrics.reading.skeleton import remove_specks, thin

MAX_SEGMENTS = 96
SMOOTHING_PX = 0.9
WINDOW_PX = 7
DARK_BELOW = 170
MIN_ISLAND_PX = 10
VEIN_SHARE = 0.4


def line_map(responses: Array, mask: Mask, trace: Trace | None = None) -> Array:
    """The longest segments, in field pixels."""
    # Yasuda's method follows noise on grey levels, so it is given the strongest line response.
    image = -blur(np.maximum.reduce(cv2.split(responses)), SMOOTHING_PX)
    image = np.minimum(image, typical(image, mask, VEIN_SHARE))
    binary = remove_specks(yasuda(image, WINDOW_PX, DARK_BELOW) & mask, MIN_ISLAND_PX)
    skeleton = thin(binary)
    segments = trace_segments(skeleton, tolerance_px=1.0, min_length_px=1.5)
    if trace:
        trace("Yasuda binarization", binary)
        trace("skeleton", skeleton)
    return segments[np.argsort(-lengths(segments), kind="stable")[:MAX_SEGMENTS]]
