"""Separate the hand from the dark background, under uneven light."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur
from appliance.biometrics.finding.pyramid import Pyramid
from appliance.biometrics.retry import Hint, Retry

WORKING_SIDE_PX = 256
MIN_FRAME_SIDE_PX = 48
MIN_CONTRAST_LEVELS = 6.0
MIN_SHARE_OF_FRAME = 0.015
MAX_SHARE_OF_FRAME = 0.93
# Skin fades towards the hand's edge; the outline is where it falls to this share of full light.
EDGE_BRIGHTNESS = 0.36


@dataclass(frozen=True)
class Silhouette:
    """The hand on a reduced copy of the frame, `reduction` frame pixels to one."""

    mask: Mask
    contour: Array
    brightness: Array
    """1 on evenly lit skin, 0 on the background."""
    reduction: float

    def outline(self) -> list[tuple[float, float]]:
        """The contour as shares of the frame's width and height."""
        corners = cv2.approxPolyDP(self.contour, 1.0, closed=True).reshape(-1, 2)
        return [(x, y) for x, y in (corners / self.mask.shape[::-1]).round(3).tolist()]


def find_silhouette(frame: Array, pyramid: Pyramid | None = None) -> Silhouette | Retry:
    """Pass the frame's pyramid if there is one already."""
    if not is_frame_like(frame):
        return Retry(Hint.NO_HAND)
    small, reduction = _reduce(pyramid or Pyramid(frame))
    sample = np.sort(small[::3, ::3], axis=None)
    background, skin = (sample[round(share * (len(sample) - 1))] for share in (0.04, 0.985))
    if not skin - background >= MIN_CONTRAST_LEVELS:
        return Retry(Hint.NO_HAND, float(skin - background))
    lit = np.maximum(small - float(background), 0) / float(skin - background)
    brightness = _without_light_gradient(lit)
    contour = largest_contour(brightness > EDGE_BRIGHTNESS)
    mask = np.zeros(small.shape, np.uint8)
    cv2.drawContours(mask, [contour], 0, 1, cv2.FILLED)
    share = cv2.countNonZero(mask) / mask.size
    if not MIN_SHARE_OF_FRAME < share < MAX_SHARE_OF_FRAME:
        return Retry(Hint.NO_HAND, share)
    return Silhouette(mask.view(bool), contour, brightness, reduction)


def is_frame_like(image: Array) -> bool:
    return min(image.shape) >= MIN_FRAME_SIDE_PX and max(image.shape) <= 4 * min(image.shape)


def largest_contour(mask: Mask) -> Array:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(contours, key=cv2.contourArea)[:, 0] if contours else np.zeros((1, 2), np.int32)


def _reduce(pyramid: Pyramid) -> tuple[Array, float]:
    reduction = max(pyramid.level(0).shape) / WORKING_SIDE_PX
    level, shrink = 0, 1 / reduction
    while shrink < 0.5:
        level, shrink = level + 1, shrink * 2
    # In 8 bits, x86 and ARM round differently, which moves the outline and so every score.
    small = cv2.resize(pyramid.level(level).astype(np.float32), None, fx=shrink, fy=shrink)
    return blur(small, 0.7), reduction


def _without_light_gradient(lit: Array) -> Array:
    """Divide by a plane fitted to the skin's brightness, so that its dim side is kept."""
    step = 4
    coarse = lit[::step, ::step]
    rows, columns = np.indices(coarse.shape, float).reshape(2, -1) * step
    terms = np.stack([np.ones_like(rows), columns, rows], axis=-1)
    plane = np.array([1.0, 0.0, 0.0])
    for floor in (0.2, 0.35, 0.5):
        skin = coarse > floor * np.maximum(terms @ plane, 0.25).reshape(coarse.shape)
        inner = cv2.erode(skin.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        if inner.sum() < 12:
            return lit
        counted = terms * inner.reshape(-1, 1)
        plane = np.linalg.lstsq(counted.T @ terms, counted.T @ coarse.ravel(), rcond=None)[0]
    level, across, down = plane.astype(np.float32)
    height, width = lit.shape
    light = level + across * np.arange(width, dtype=np.float32)
    return lit / (light + down * np.arange(height, dtype=np.float32)[:, None]).clip(0.25, 1.1)
