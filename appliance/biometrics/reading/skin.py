"""Which pixels of a crop are bare skin: not ink, a plaster, a cuff, dirt or glare."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import (
    Array,
    Mask,
    blur,
    components,
    depth_inside,
    disc,
    typical,
    wide_blur,
)
from appliance.biometrics.finding.normalize import CROP_PX, Crop, log_intensity
from appliance.biometrics.pose import Pose
from appliance.biometrics.reading.straight_edges import straight_edges

CLIPPED_LEVEL = 253.5
CLIPPED_PX = 2.0
RIM_PX = 5  # The hand's own edge is as sharp as any mark.
SLOPING_RIM_PX = 12
HALO_PX = 2
# A mark starts where log intensity bends more than veins, which lie under the skin, can bend it:
# beyond a fixed curvature and beyond a multiple of this hand's median.
SHARP_LIMITS = {Pose.FIST: (0.028, 7.0), Pose.OPEN: (0.02, 5.5)}  # A fist raises its veins.
DEEP_CURVATURE = 0.0085
DEEP_MULTIPLE = 10.0
SPOT_WEIGHT = 1.5
EDGE_SLOPE = 0.015
EDGE_MULTIPLE = 7.0
# From there it is followed for as long as it stays above this share of the limit.
FOLLOW_SHARE = 0.65
MIN_MARK_PX = 4
STRAIGHT_FOLLOW_SHARE = 0.75
MIN_STRAIGHT_PX = 12


@dataclass(frozen=True)
class Skin:
    bare: Mask
    clipped: Mask
    """The part of the hand that is over-exposed."""
    sharpness: Array


def find_skin(crop: Crop) -> Skin:
    clipped = crop.mask & (blur(crop.pixels, CLIPPED_PX) > CLIPPED_LEVEL)
    from_edge = depth_inside(crop.mask)
    inner, level = ((from_edge > rim_px) & ~clipped for rim_px in (RIM_PX, SLOPING_RIM_PX))
    sharpness = _curvature(log_intensity(crop.detail), 0.8, 1.0)
    sharpness = cv2.resize(sharpness, (CROP_PX, CROP_PX), interpolation=cv2.INTER_AREA)
    logarithm = log_intensity(crop.pixels)
    depth = _curvature(logarithm, 1.1, 0.75) / 4
    # A spot of dirt bends the image both ways at once, which a line does not.
    spots = cv2.Laplacian(blur(logarithm, 1.35), -1) / 4 - depth
    sharp = _marks(sharpness, inner, *SHARP_LIMITS[crop.pose])
    # A bold vein is sometimes taken for a deep mark, so those do not fence skin off.
    deep = _marks(np.maximum(depth, SPOT_WEIGHT * spots), inner, DEEP_CURVATURE, DEEP_MULTIPLE)
    edges = _marks(_steps(logarithm, level), level, EDGE_SLOPE, EDGE_MULTIPLE)
    straight = straight_edges(logarithm, from_edge, ~clipped, crop.pose)
    edges |= _followed(straight, STRAIGHT_FOLLOW_SHARE, MIN_STRAIGHT_PX)
    return Skin(_main_region(crop.mask & ~sharp) & ~(deep | edges | clipped), clipped, sharpness)


def _steps(logarithm: Array, level: Mask) -> Array:
    """The slope across a change of shade, which a line's two flanks cancel."""
    near, far = (cv2.merge(_slopes(blur(logarithm, sigma_px))) for sigma_px in (1.5, 3.0))
    inside = level.astype(np.float32)
    around = wide_blur(near * inside[..., None], 6) / (wide_blur(inside, 6) + 1e-3)[..., None]
    agreeing = (near - around) * (far - around)
    return np.sqrt(np.maximum(agreeing[..., 0] + agreeing[..., 1], 0)) * inside


def _slopes(image: Array) -> list[Array]:
    return [cv2.Sobel(image, -1, across, 1 - across, scale=1 / 8) for across in (1, 0)]


def _marks(curvature: Array, inner: Mask, fixed_limit: float, multiple: float) -> Mask:
    excess = inner * curvature / max(fixed_limit, multiple * typical(curvature, inner))
    return _followed(excess, FOLLOW_SHARE, MIN_MARK_PX)


def _followed(excess: Array, share: float, min_px: int) -> Mask:
    if np.count_nonzero(excess > 1) < min_px:
        return np.zeros(excess.shape, bool)
    # A line's curvature changes sign at its flanks; closing joins them to its middle.
    followed = cv2.morphologyEx((excess > share).view(np.uint8), cv2.MORPH_CLOSE, disc(1))
    count, labels = components(followed)
    is_mark = np.bincount(labels[excess > 1], minlength=count) >= min_px
    return cv2.dilate(is_mark.take(labels).view(np.uint8), disc(HALO_PX)).view(bool)


def _curvature(image: Array, sigma_px: float, pooling_px: float) -> Array:
    """How much more the image bends one way than the other; pooling cancels noise and hair."""
    smooth = blur(image, sigma_px)
    straight = cv2.filter2D(smooth, -1, np.array([[0, -1, 0], [1, 0, 1], [0, -1, 0]], np.float32))
    diagonal = cv2.Sobel(smooth, -1, 1, 1, scale=0.5)
    return cv2.magnitude(blur(straight, pooling_px), blur(diagonal, pooling_px))


def _main_region(unmarked: Mask) -> Mask:
    """Drop what marks fence off, such as the inside of a plaster or the cloth behind a cuff."""
    core = unmarked & (depth_inside(unmarked) > 3)
    count, labels = cv2.connectedComponents(core.view(np.uint8), connectivity=4)
    if count <= 2:
        return unmarked
    # Sleeves come from the wrist, so the knuckle end counts for more.
    main = 1 + np.bincount(labels[core], np.nonzero(core)[0] ** 3.0)[1:].argmax()
    return unmarked & cv2.dilate((labels == main).view(np.uint8), disc(4)).view(bool)
