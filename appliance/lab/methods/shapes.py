"""Matchers on the vein skeleton: the thesis's line edge map, and two from its further work."""

from collections.abc import Sequence

import numpy as np

from appliance.biometrics.matching.lhd import line_hausdorff
from appliance.biometrics.reading.segments import trace_segments
from appliance.lab.methods.base import RegionMatcher
from appliance.lab.thesis.binarization import distance_map, skeleton_of
from appliance.lab.thesis.region import REGION_PX, Region

FARTHEST_PX = REGION_PX * 2**0.5
# A vein that runs out of the region does not end there.
BORDER_PX = 3
NEIGHBOURS_IN_TURN = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


class LemMatcher(RegionMatcher):
    """Section 3.4.3: line segments, compared by the line-segment Hausdorff distance."""

    def describe(self, region: Region) -> np.ndarray:
        return trace_segments(skeleton_of(region))

    def _enrol(self, templates: Sequence[np.ndarray]) -> None:
        self._gallery = templates

    def _shot_scores(self, probe: np.ndarray) -> np.ndarray:
        distances = [line_hausdorff(probe, segments) for segments in self._gallery]
        return -np.minimum(distances, FARTHEST_PX)


class HausdorffMatcher(RegionMatcher):
    """Equation 3.8 between the pixels of two skeletons."""

    def describe(self, region: Region) -> np.ndarray:
        return skeleton_of(region)

    def _enrol(self, templates: Sequence[np.ndarray]) -> None:
        self._gallery = _PointSets(templates)

    def _shot_scores(self, probe: np.ndarray) -> np.ndarray:
        return -self._gallery.distances(probe, np.maximum)


class MinutiaeMatcher(RegionMatcher):
    """Section 6.2 ii: ends against ends and branchings against branchings, by equation 3.9."""

    def describe(self, region: Region) -> np.ndarray:
        return find_minutiae(skeleton_of(region))

    def _enrol(self, templates: Sequence[np.ndarray]) -> None:
        self._kinds = [_PointSets(kind) for kind in zip(*templates, strict=True)]

    def _shot_scores(self, probe: np.ndarray) -> np.ndarray:
        kinds = zip(self._kinds, probe, strict=True)
        return -np.mean([gallery.distances(points, np.add) for gallery, points in kinds], axis=0)


def crossing_numbers(skeleton: np.ndarray) -> np.ndarray:
    """How many lines leave each skeleton pixel: 1 at an end, 3 or more at a branching."""
    height, width = skeleton.shape
    padded = np.pad(skeleton, 1)
    ring = np.array([padded[y : y + height, x : x + width] for y, x in NEIGHBOURS_IN_TURN])
    return (ring & ~np.roll(ring, 1, axis=0)).sum(axis=0) * skeleton


def find_minutiae(skeleton: np.ndarray) -> np.ndarray:
    """Two boolean images: the ends, and the branchings."""
    lines = np.pad(
        crossing_numbers(skeleton)[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX], BORDER_PX
    )
    return np.array([lines == 1, lines >= 3])


class _PointSets:
    """Boolean images, laid out so that one more is compared with all of them at once."""

    def __init__(self, images: Sequence[np.ndarray]) -> None:
        self._nearest = np.column_stack([distance_map(image).ravel() for image in images])
        self._owners, self._points = np.nonzero(np.reshape(images, (len(images), -1)))
        self._counts = np.bincount(self._owners, minlength=len(images))

    def distances(self, image: np.ndarray, gather: np.ufunc) -> np.ndarray:
        """The larger of the two directions: of the farthest points, or with np.add of the means."""
        points = np.flatnonzero(image)
        outward = gather.reduce(self._nearest[points], axis=0, initial=0)
        inward: np.ndarray = np.zeros(len(self._counts), np.float32)
        gather.at(inward, self._owners, distance_map(image).ravel()[self._points])
        if gather is np.add:
            outward, inward = outward / max(1, len(points)), inward / np.maximum(1, self._counts)
        # Two images without points are not alike.
        comparable = (self._counts > 0) & (len(points) > 0)
        return np.where(comparable, np.maximum(outward, inward), FARTHEST_PX)
