"""The line segment Hausdorff distance (Yüksel 2010, equations 3.14 to 3.18)."""

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.reading.segments import lengths

ANGLE_WEIGHT = 20.0
MAX_TANGENT = 10.0  # tan θ has no bound at a right angle.


def segment_distances(first: Array, second: Array, angle_weight: float = ANGLE_WEIGHT) -> Array:
    """The distance from each segment of `first` (rows) to each of `second` (columns).

    The shorter of a pair is turned about its middle until it is parallel to the longer.
    """
    middle_a, heading_a, half_a = (part[:, None] for part in _describe(first))
    middle_b, heading_b, half_b = _describe(second)
    turn = heading_a * heading_b.conj()
    tangent = np.minimum(np.abs(turn.imag) / (np.abs(turn.real) + 1e-9), MAX_TANGENT)
    offset = (middle_a - middle_b) * np.where(half_a >= half_b, heading_a, heading_b).conj()
    # The nearer pair of ends; zero when one segment lies within the other's span.
    parallel = np.maximum(np.abs(offset.real) - np.abs(half_a - half_b), 0)
    return np.sqrt((angle_weight * tangent) ** 2 + parallel**2 + offset.imag**2)


def line_hausdorff(
    first: Array, second: Array, angle_weight: float = ANGLE_WEIGHT, cap_px: float = np.inf
) -> float:
    return max(nearest_lines(first, second, angle_weight, cap_px))


def nearest_lines(
    first: Array, second: Array, angle_weight: float, cap_px: float
) -> tuple[float, float]:
    """Each way, the length-weighted mean distance to the nearest segment."""
    if not len(first) or not len(second):
        return cap_px, cap_px
    distances = np.minimum(segment_distances(first, second, angle_weight), cap_px)
    return (
        _weighted_mean(distances.min(axis=1), lengths(first)),
        _weighted_mean(distances.min(axis=0), lengths(second)),
    )


def _weighted_mean(values: Array, weights: Array) -> float:
    return float(values @ weights / (weights.sum() + 1e-9))


def _describe(segments: Array) -> tuple[Array, Array, Array]:
    """Middles and unit directions as complex numbers, and half lengths."""
    start, end = np.ascontiguousarray(segments, np.float32).view(np.complex64).T
    length = np.abs(end - start) + 1e-9
    return (start + end) / 2, (end - start) / length, length / 2
