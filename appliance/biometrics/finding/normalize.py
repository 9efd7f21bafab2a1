"""Cut the back of the hand out of a frame, at one size and with the knuckles at the bottom."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, halved
from appliance.biometrics.finding.locator import MIN_BELIEF, SURE_BELIEF, Shape, locate
from appliance.biometrics.finding.placement import place
from appliance.biometrics.finding.pyramid import Pyramid
from appliance.biometrics.finding.silhouette import Silhouette, find_silhouette, is_frame_like
from appliance.biometrics.finding.square import Square
from appliance.biometrics.pose import Pose
from appliance.biometrics.retry import Hint, Retry

CROP_PX = 128
# How far, in sides, the outline's square may lie from the network's.
OUTLINE_LEEWAY = 0.26
CUT_OUTLINE_LEEWAY = 0.1
MIN_CUT = 0.15
DARK_LEVEL = 8.0  # Keeps the logarithm from magnifying noise in shadow.


@dataclass(frozen=True)
class Crop:
    pixels: Array
    detail: Array
    """`pixels` at twice the size, where hairs are still apart."""
    in_view: Mask
    cut_off: Array
    """Where the frame's edge cuts the outline, but for the wrist: rows of (rightward, forward)."""
    square: Square
    pose: Pose
    fingers_together: bool
    confirmed: bool
    """The network is sure that it is a hand, or the outline bears the network out."""


def normalize(frame: Array) -> Crop | Retry:
    if not is_frame_like(frame):
        return Retry(Hint.NO_HAND)
    pyramid = Pyramid(frame)
    seen = locate(pyramid, *frame.shape)
    if seen.belief < MIN_BELIEF:
        return Retry(Hint.NO_HAND, seen.belief)
    pose = Pose.FIST if seen.shape is Shape.FIST else Pose.OPEN
    exact, cut_off = _from_outline(pyramid, seen.square, pose)
    square = exact or seen.square
    detail = pyramid.cut(square, 2 * CROP_PX, cv2.BORDER_REPLICATE)
    return Crop(
        pixels=halved(detail),
        detail=detail,
        in_view=square.cut(np.ones(frame.shape, np.uint8), CROP_PX) > 0,
        cut_off=cut_off,
        square=square,
        pose=pose,
        fingers_together=seen.shape is Shape.FINGERS_TOGETHER and not exact,
        confirmed=bool(exact) or seen.belief >= SURE_BELIEF,
    )


def log_intensity(pixels: Array) -> Array:
    """Veins take a share of the light, so here their depth does not depend on the lighting."""
    return np.log(np.maximum(pixels, 0) + DARK_LEVEL)


def _from_outline(pyramid: Pyramid, rough: Square, pose: Pose) -> tuple[Square | None, Array]:
    """Against a plain background the outline places the square more steadily than the network."""
    silhouette = find_silhouette(pyramid.level(0), pyramid)
    if isinstance(silhouette, Retry):
        return None, np.empty((0, 2))
    square, cut_off = place(silhouette, pose, rough), _cut_off(silhouette, rough)
    leeway = CUT_OUTLINE_LEEWAY if len(cut_off) else OUTLINE_LEEWAY
    return square if square and square.distance(rough) < leeway else None, cut_off


def _cut_off(silhouette: Silhouette, square: Square) -> Array:
    """An outline that only grazes the edge is whole."""
    contour, last = silhouette.contour, np.array(silhouette.mask.shape[::-1]) - 1
    on_edge = contour[((contour == 0) | (contour == last)).any(axis=1)] * silhouette.reduction
    places = np.linalg.solve(square.axes, (on_edge - square.centre).T).T
    places = places[(np.abs(places - [0, 0.2]) < [0.6, 0.4]).all(axis=1)]
    return places if len(places) * silhouette.reduction > MIN_CUT * square.side_px else places[:0]
