"""Paint on the back of a hand in a real image, at the same place on any hand."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import SupportsInt

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, blur
from appliance.biometrics.finding.normalize import normalize
from appliance.biometrics.finding.silhouette import find_silhouette
from appliance.biometrics.retry import Retry

SHEET_PX = 384  # Spans the back of the hand, at about four pixels to the millimetre.
Random = np.random.Generator


class Photo:
    """An image, and where its hand lies. One with no hand takes no paint."""

    def __init__(self, image: Array) -> None:
        self.frame = image.astype(np.float32)
        crop = normalize(image)
        self.square = None if isinstance(crop, Retry) else crop.square

    def nudged(self, rng: Random) -> "Photo":
        """Paint lands a little differently on the copy, as it would on a second hand."""
        other = copy(self)
        if self.square:
            x, y, turn, growth = rng.normal(0, (0.015, 0.015, 0.03, 0.02))
            other.square = self.square.moved(np.array([x, y]), np.array([turn, 1]), 1 + growth)
        return other

    def painted(self, painter: "Painter", seed: int) -> Array:
        frame = painter(self, np.random.default_rng(seed)) if self.square else self.frame
        return np.rint(frame).clip(0, 255).astype(np.uint8)

    @cached_property
    def outline(self) -> Array:
        """1 on the hand and its arm."""
        found = find_silhouette(self.frame)
        mask = self.frame > 0 if isinstance(found, Retry) else found.mask
        return cv2.resize(mask.astype(np.float32), self.frame.shape[::-1])

    @cached_property
    def veinless(self) -> Array:
        """The same hand under the same light, with nothing on its skin."""
        smooth = self.smoothed(float(np.sqrt(self.outline.sum())) / 18)
        noise = np.random.default_rng(int(self.frame.sum())).normal(0, 2, self.frame.shape)
        return (smooth + noise * self.outline).astype(np.float32)

    def faded(self, share: float) -> Array:
        """With this share of its veins' depth."""
        return self.veinless + share * (self.frame - self.veinless)

    def smoothed(self, sigma_px: float) -> Array:
        """The skin is blurred, and the outline stays sharp."""
        frame, hand = self.frame, self.outline
        # A wide blur loses nothing on fewer pixels.
        scale = min(1, 4 / sigma_px)
        small = cv2.resize(
            cv2.merge([frame * hand, hand]), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
        )
        total, weight = cv2.split(cv2.resize(blur(small, scale * sigma_px), frame.shape[::-1]))
        return frame + hand * (total / (weight + 1e-6) - frame)

    def onto_hand(self, sheet: Array) -> Array:
        assert self.square
        corners = np.array([[0, 0], [1, 0], [1, 1]], np.float32) * SHEET_PX
        matrix = cv2.getAffineTransform(corners, self.square.corners[:3].astype(np.float32))
        sheet = blur(sheet, 0.35 * SHEET_PX / self.square.side_px)
        size = self.frame.shape[::-1]
        return cv2.warpAffine(sheet, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    def inked(self, darkness: Array) -> Array:
        return self.frame * (1 - self.onto_hand(darkness))

    def covered(self, where: Array, shade: Array) -> Array:
        alpha = self.onto_hand(where)
        return self.frame * (1 - alpha) + self.veinless * self.onto_hand(shade) * alpha

    def behind_glass(self, darkness: Array) -> Array:
        return self.frame * (1 - cv2.resize(darkness, self.frame.shape[::-1]))


Painter = Callable[[Photo, Random], Array]


def sheet() -> Array:
    return np.zeros((SHEET_PX, SHEET_PX), np.float32)


def rectangle(rng: Random, length: float, width: float) -> Array:
    centre = (rng.uniform(0.35, 0.65, 2) * SHEET_PX).tolist()
    corners = cv2.boxPoints((centre, (length * SHEET_PX, width * SHEET_PX), rng.uniform(0, 180)))
    filled = cv2.fillConvexPoly(sheet(), corners.astype(np.int32), 1)
    return blur(filled, rng.uniform(0.5, 2.5))


def weave(rng: Random, depth: float) -> Array:
    rows, columns = np.indices((SHEET_PX, SHEET_PX), np.float32) * 2 * np.pi / rng.uniform(8, 36)
    return 1 - depth * rng.random() * (1 + np.sin(columns) * np.cos(rows * rng.integers(2))) / 2


def strokes(rng: Random, count: SupportsInt, width_px: SupportsInt) -> Array:
    lines = np.zeros((SHEET_PX, SHEET_PX), np.uint8)
    for _ in range(int(count)):
        headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.2, rng.integers(10, 28)))
        path = np.cumsum(10 * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
        path += rng.uniform(0.25, 0.75, 2) * SHEET_PX - path.mean(axis=0)
        cv2.polylines(lines, [path.astype(np.int32)], False, 255, int(width_px), cv2.LINE_AA)
    return lines.astype(np.float32) / 255


def sleeve(photo: Photo, rng: Random, reach: float) -> Array:
    """Over this share of the hand's back."""
    where = sheet()
    where[: int(reach * SHEET_PX)] = 1
    folds = 1 - 0.3 * blur(strokes(rng, 4, 6), 3)
    return photo.covered(where, rng.uniform(0.4, 1.2) * weave(rng, 0.3) * folds)
