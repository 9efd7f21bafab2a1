import cv2
import numpy as np
import pytest

from appliance.biometrics.matching.lhd import line_hausdorff, segment_distances
from appliance.biometrics.reading.segments import cut_up, trace_segments
from appliance.biometrics.reading.skeleton import remove_specks, thin

BASE = np.array([[0, 0, 10, 0]])


@pytest.mark.parametrize(
    ("other", "distance"),
    [
        ([10, 0, 0, 0], 0),
        ([2, 3, 6, 3], 3),  # Within the span, so only the perpendicular distance counts.
        ([9, 3, 14, 3], 5),  # The nearer ends are 4 apart, and the lines 3.
        ([4, -1, 6, 1], 20),  # tan 45° × the angle weight.
        ([5, -1, 5, 1], 200),  # The cap on the tangent.
    ],
)
def test_segment_distances_worked_by_hand(other, distance):
    assert segment_distances(BASE, np.array([other]))[0, 0] == pytest.approx(distance, abs=1e-3)
    assert segment_distances(np.array([other]), BASE)[0, 0] == pytest.approx(distance, abs=1e-3)


def test_line_hausdorff_weighs_by_length_and_takes_the_worse_direction():
    more = np.array([[0, 0, 10, 0], [2, 6, 7, 6]])
    assert line_hausdorff(BASE, more) == pytest.approx((10 * 0 + 5 * 6) / 15)


def test_a_thick_corner_becomes_two_segments():
    corner = np.array([[10, 10], [50, 10], [50, 45]])
    picture = cv2.polylines(np.zeros((64, 64), np.uint8), [corner], False, 1, 3)
    picture[55, 5] = 1
    segments = trace_segments(thin(remove_specks(picture.view(bool))), tolerance_px=2.5)
    ends = segments.reshape(-1, 1, 2)
    assert len(segments) == 2
    assert np.abs(ends - corner).max(axis=2).min(axis=0).max() <= 3


def test_a_ring_is_traced_once():
    ring = cv2.circle(np.zeros((64, 64), np.uint8), (32, 32), 20, 1).view(bool)
    segments = trace_segments(ring)
    length = np.hypot(*(segments[:, 2:] - segments[:, :2]).T).sum()
    assert length == pytest.approx(2 * np.pi * 20, rel=0.06)


def test_cutting_segments_up_keeps_their_course():
    pieces = cut_up(np.array([[0, 0, 9, 0], [5, 5, 5, 6]], np.float32), 3)
    assert pieces.tolist() == [[0, 0, 3, 0], [3, 0, 6, 0], [6, 0, 9, 0], [5, 5, 5, 6]]
