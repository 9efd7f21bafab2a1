"""Where the back of the hand lies in its silhouette."""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, depth_inside
from appliance.biometrics.finding.silhouette import Silhouette
from appliance.biometrics.finding.square import Square, across, unit
from appliance.biometrics.finding.valleys import find_valleys
from appliance.biometrics.pose import Pose

# The square's side, in palm radii for an open hand and in widths for a fist.
OPEN_SIDE = 2.62
FIST_SIDE = 1.1
# From the finger web or the knuckles back to the square's centre, in sides.
OPEN_SETBACK = 0.41
FIST_SETBACK = 0.48
# Between visits the veins turn partly with the knuckles and partly with the wrist.
LEAN_FOLLOWED = 0.6
# A fist's square is turned until the knuckles lie level in it.
MAX_TURNS = 4
LEVEL_SLOPE = 0.015


def place(silhouette: Silhouette, pose: Pose, rough: Square) -> Square | None:
    """The square in the frame's pixels, given roughly where it lies.

    None for an open hand whose fingers cannot be told apart.
    """
    rough = rough.magnified(1 / silhouette.reduction)
    if pose is Pose.FIST:
        return _place_fist(silhouette, rough.forward).magnified(silhouette.reduction)
    if (valleys := find_valleys(silhouette, rough)) is None:
        return None
    return _place_open_hand(silhouette, valleys).magnified(silhouette.reduction)


def _place_open_hand(silhouette: Silhouette, valleys: Array) -> Square:
    first, _, last = valleys
    web = (first + last) / 2  # The middle two fingers often touch, which hides their valley.
    span = float(np.hypot(*(last - first)))
    # The palm's circle is sought near the fingers, because a sleeve may hold a larger one.
    near = np.zeros(silhouette.mask.shape, np.uint8)
    cv2.circle(near, tuple(web.round().astype(int).tolist()), round(1.6 * span), 1, cv2.FILLED)
    depth = depth_inside(silhouette.mask) * near
    radius = float(depth.max())
    palm = np.argwhere(depth > 0.9 * radius).mean(axis=0)[::-1]
    towards_fingers = unit(web - palm)
    normal = across(unit(last - first))
    forward = unit(towards_fingers + normal * np.sign(normal @ towards_fingers))
    side = OPEN_SIDE * (0.85 * radius + 0.15 * span)
    return Square(web - OPEN_SETBACK * side * forward, forward, side)


def _place_fist(silhouette: Silhouette, forward: Array) -> Square:
    points = np.column_stack(np.nonzero(silhouette.mask[::2, ::2])[::-1]) * 2.0
    middle = silhouette.contour.mean(axis=0)
    contour = silhouette.contour - middle
    width = 2 * float(depth_inside(np.pad(silhouette.mask, 1)).max())
    for turns_left in range(MAX_TURNS, -1, -1):
        along, sideways = contour @ forward, contour @ across(forward)
        left, right = _sides(along, sideways, width)
        front = _front_edge(along, sideways, left, right)
        if not turns_left or abs(slope := _slope(front)) < LEVEL_SLOPE:
            break
        forward = unit(forward - slope * across(forward))
    knuckles = float(front[:, 1].mean())
    side = FIST_SIDE * (right - left)
    centre = middle + (knuckles - FIST_SETBACK * side) * forward
    offset, lean = _midline((points - centre) / side, forward)
    centre += offset * side * across(forward)
    return Square(centre, unit(forward + LEAN_FOLLOWED * lean * across(forward)), side)


def _midline(points: Array, forward: Array) -> tuple[float, float]:
    """The sideways offset and the slope of the line down the middle of the square's skin."""
    along, sideways = points @ forward, points @ across(forward)
    behind, ahead = np.abs(along + 0.165) < 0.115, np.abs(along - 0.165) < 0.115
    if not behind.any() or not ahead.any():
        return 0.0, 0.0
    run = along[ahead].mean() - along[behind].mean()
    return sideways[behind | ahead].mean(), (sideways[ahead].mean() - sideways[behind].mean()) / run


def _sides(along: Array, sideways: Array, width: float) -> tuple[float, float]:
    """The hand's mean left and right edges, just behind the knuckles."""
    behind = (along.max() - along) / width
    band = sideways[(behind > 0.25) & (behind < 0.65)]
    if len(band) < 2 or np.ptp(band) < 1:
        return -width / 2, width / 2
    middle = (band.min() + band.max()) / 2
    return float(band[band < middle].mean()), float(band[band >= middle].mean())


def _front_edge(along: Array, sideways: Array, left: float, right: float) -> Array:
    """(sideways, along) of the outline's foremost point in each of 24 strips."""
    strips = 24
    strip = np.floor(((sideways - left) / (right - left) - 0.06) / 0.88 * strips).astype(int)
    inside = (strip >= 0) & (strip < strips)
    front = np.full(strips, -np.inf)
    np.maximum.at(front, strip[inside], along[inside])
    places = left + (right - left) * (0.06 + 0.88 * (np.arange(strips) + 0.5) / strips)
    found = np.isfinite(front)
    return np.column_stack([places, front])[found] if found.sum() > 1 else np.eye(2)


def _slope(points: Array) -> float:
    dx, dy = cv2.fitLine(points.astype(np.float32), cv2.DIST_HUBER, 3, 0.01, 0.01).ravel()[:2]
    return float(np.tan(np.clip(np.arctan2(dy * np.sign(dx), abs(dx)), -0.5, 0.5)))
