"""The three valleys between the four fingers of an open hand."""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, disc
from appliance.biometrics.finding.silhouette import Silhouette, largest_contour
from appliance.biometrics.finding.square import Square

# A valley's walls are followed for this share of the square root of the hand's area.
WALL_LENGTH = 0.2
MAX_OPENING_DEG = 85
MAX_SPLAY_DEG = 80
CREASE_BRIGHTNESS = 0.78


def find_valleys(silhouette: Silhouette, rough: Square) -> Array | None:
    """Three (x, y) in order along the outline, if there are three."""
    size = float(np.sqrt(np.count_nonzero(silhouette.mask)))
    wall = round(WALL_LENGTH * size)
    if not len(_notches(silhouette.contour, wall)[0]):
        return None
    floors, directions = _notches(largest_contour(_with_fingers_parted(silhouette)), wall)
    # The knitting of a sleeve has notches too.
    ahead = (floors.reshape(-1, 2) - rough.centre) @ rough.forward > -rough.side_px / 2
    floors, directions = floors[ahead], directions[ahead]
    best, best_span = None, 0.9 * size
    for first in range(len(floors) if len(floors) >= 3 else 0):
        trio = np.arange(first, first + 3) % len(floors)
        steps = np.hypot(*np.diff(floors[trio], axis=0).T)
        span = float(np.hypot(*(floors[trio[2]] - floors[trio[0]])))
        splay = (directions[trio] @ directions[trio].T).min()
        in_a_row = span > 0.6 * steps.sum() and steps.min() > max(0.4 * steps.max(), 0.05 * size)
        # The thumb's valley lies farther from its neighbour than any other does.
        if in_a_row and splay > np.cos(np.radians(MAX_SPLAY_DEG)) and span < best_span:
            best, best_span = floors[trio], span
    return best


def _with_fingers_parted(silhouette: Silhouette) -> Mask:
    """Fingers that touch leave only a dark crease between them."""
    filled = cv2.morphologyEx(silhouette.brightness, cv2.MORPH_CLOSE, disc(2))
    return silhouette.mask & (silhouette.brightness > CREASE_BRIGHTNESS * filled)


def _notches(contour: Array, wall: int) -> tuple[Array, Array]:
    """The floor and the outward direction of each deep, narrow bend into the outline."""
    contour = contour.astype(np.float32)
    before = np.roll(contour, wall, axis=0) - contour
    after = np.roll(contour, -wall, axis=0) - contour
    cross = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]
    opening = np.arctan2(np.abs(cross), (before * after).sum(axis=1))
    lengths = np.minimum(np.hypot(*before.T), np.hypot(*after.T))
    narrow = (opening < np.radians(MAX_OPENING_DEG)) & (lengths > 0.7 * wall)
    start = int(np.argmin(narrow))
    indices = (np.flatnonzero(np.roll(narrow, -start)) + start) % len(contour)
    floors, directions = [], []
    for run in np.split(indices, np.flatnonzero(np.diff(indices) % len(contour) > 3) + 1):
        if not len(run):
            continue
        outward = (before[run] + after[run]).sum(axis=0)
        outward /= max(float(np.hypot(*outward)), 1e-6)
        height = contour[run] @ outward
        floor = contour[run][height < height.min() + 1.5].mean(axis=0)
        behind = (floor - 0.15 * wall * outward).tolist()
        if cv2.pointPolygonTest(contour, behind, measureDist=False) > 0:
            floors.append(floor)
            directions.append(outward)
    return np.array(floors), np.array(directions)
