"""A skeleton as straight line segments: the line edge map (Yüksel 2010, section 3.4.3)."""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask

_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.float32)


def trace_segments(skeleton: Mask, tolerance_px: float = 1.5, min_length_px: float = 2) -> Array:
    """Return a row of x0, y0, x1, y1 for each segment.

    Each run of pixels between ends and junctions is split at its farthest point from the chord,
    until no point is farther than the tolerance.
    """
    pixels = skeleton.astype(np.uint8)
    pixels[cv2.filter2D(pixels, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT) > 2] = 0
    is_end = cv2.filter2D(pixels, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT) == 1
    pieces = [np.empty((0, 4), np.int32)]
    for contour in cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if len(contour) < 2 * min_length_px:
            continue
        points = contour[:, 0]
        ends = np.flatnonzero(is_end[points[:, 1], points[:, 0]])
        # A thin run's contour goes from one end to the other and back; a loop has no ends.
        if len(ends) == 2:
            points = points[ends[0] : ends[1] + 1]
        elif cv2.contourArea(contour, oriented=True) > 0:
            continue
        corners = cv2.approxPolyDP(points, tolerance_px, closed=False)[:, 0]
        pieces.append(np.concatenate([corners[:-1], corners[1:]], axis=1))
    segments = np.concatenate(pieces).astype(np.float32)
    return segments[lengths(segments) >= min_length_px]


def lengths(segments: Array) -> Array:
    return np.hypot(segments[:, 2] - segments[:, 0], segments[:, 3] - segments[:, 1])
