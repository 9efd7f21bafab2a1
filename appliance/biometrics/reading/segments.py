"""A skeleton as straight line segments: the line edge map (Yüksel 2010, section 3.4.3)."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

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
    contours = cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    contours = [contour for contour in contours if len(contour) >= 2 * min_length_px]
    if not contours:
        return np.empty((0, 4), np.float32)
    corners = [cv2.approxPolyDP(run, tolerance_px, closed=False) for run in _runs(contours, is_end)]
    points = np.concatenate(corners)[:, 0].astype(np.float32)
    between_runs = np.cumsum([len(one) for one in corners[:-1]], dtype=int) - 1
    segments = np.delete(np.hstack([points[:-1], points[1:]]), between_runs, axis=0)
    return segments[lengths(segments) >= min_length_px]


def _runs(contours: Sequence[Array], is_end: Mask) -> Iterator[Array]:
    """A thin run's contour goes from one end to the other and back. A loop has two contours."""
    columns, rows = np.concatenate(contours)[:, 0].T
    ends = np.flatnonzero(is_end[rows, columns])
    starts = np.cumsum([0, *map(len, contours)])
    firsts, places = np.searchsorted(ends, starts).tolist(), ends.tolist()
    for contour, start, (first, last) in zip(
        contours, starts.tolist(), pairwise(firsts), strict=False
    ):
        if last - first == 2:
            yield contour[places[first] - start : places[first + 1] - start + 1]
        elif cv2.contourArea(contour, oriented=True) <= 0:
            yield contour


def lengths(segments: Array) -> Array:
    return np.hypot(segments[:, 2] - segments[:, 0], segments[:, 3] - segments[:, 1])


def cut_up(segments: Array, length_px: float) -> Array:
    """Each segment in equal pieces of about this length."""
    counts = np.maximum(np.rint(lengths(segments) / length_px), 1).astype(int)
    whole = np.repeat(np.arange(len(segments)), counts)
    place = np.arange(len(whole)) - (counts.cumsum() - counts)[whole]
    steps = ((segments[:, 2:] - segments[:, :2]) / counts[:, None])[whole]
    starts = segments[whole, :2] + steps * place[:, None]
    return np.hstack([starts, starts + steps]).astype(np.float32)
