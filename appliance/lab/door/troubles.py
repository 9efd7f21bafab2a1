"""What may be different about a member's own hand, or go wrong with its picture."""

from functools import partial

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, blur, disc
from appliance.lab.door.painting import Painter, Photo, Random, sleeve

HAIRS = 700
HAIR_DEPTH = 0.24


def _side_px(photo: Photo) -> float:
    assert photo.square
    return photo.square.side_px


def _hair(photo: Photo, rng: Random) -> Array:
    """Strokes a pixel wide, about as dense as on the hairiest of the real fists."""
    assert photo.square
    roots = photo.square.centre + rng.uniform(-0.5, 0.5, (HAIRS, 2)) @ photo.square.axes.T
    angles = rng.normal(rng.uniform(0, np.pi), 0.6, HAIRS)
    reach = rng.uniform(0.03, 0.08, (HAIRS, 1)) * _side_px(photo)
    tips = roots + reach * np.column_stack([np.cos(angles), np.sin(angles)])
    hairs = np.zeros(photo.frame.shape, np.uint8)
    cv2.polylines(
        hairs, list(np.stack([roots, tips], 1).astype(np.int32)), False, (255,), 1, cv2.LINE_AA
    )
    return photo.frame * (1 - HAIR_DEPTH / 255 * hairs)


def _smooth_skin(photo: Photo, rng: Random) -> Array:
    """Its texture goes, and its veins stay."""
    return photo.smoothed(_side_px(photo) / 160)


def _cuff(photo: Photo, rng: Random) -> Array:
    return sleeve(photo, rng, rng.uniform(0.1, 0.22))


def _under_a_sleeve(photo: Photo, rng: Random) -> Array:
    return sleeve(photo, rng, rng.uniform(0.4, 0.85))


def _out_of_view(photo: Photo, rng: Random, least: float, most: float) -> Array:
    """Slide it towards a random edge, until this share of its back lies beyond."""
    assert photo.square
    axis, far_edge = rng.integers(2, size=2).tolist()
    within_px = (0.5 - rng.uniform(least, most)) * _side_px(photo)
    size = photo.frame.shape[::-1]
    matrix = np.eye(2, 3)
    matrix[axis, 2] = (size[axis] - within_px if far_edge else within_px) - photo.square.centre[
        axis
    ]
    return cv2.warpAffine(photo.frame, matrix, size)


def _fingers_together(photo: Photo, rng: Random) -> Array:
    """The gaps between an open hand's fingers, painted in."""
    small = cv2.resize(photo.frame, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, disc(round(_side_px(photo) / 28)))
    skin = cv2.erode(photo.outline, disc(3))
    return photo.frame * skin + cv2.resize(closed, skin.shape[::-1]) * (1 - skin)


def _far_away(photo: Photo, rng: Random) -> Array:
    scale = rng.uniform(12, 60) / _side_px(photo)
    small = cv2.resize(photo.frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return _noisy(np.pad(small, [(0, len(small) // 2)] * 2), rng, rng.uniform(0.5, 3))


def _blurred(photo: Photo, rng: Random) -> Array:
    return _noisy(blur(photo.frame, _side_px(photo) * rng.uniform(0.008, 0.05)), rng, 1.5)


def _faint(photo: Photo, rng: Random) -> Array:
    return photo.faded(rng.uniform(0, 0.6))


def _dark(photo: Photo, rng: Random) -> Array:
    return _noisy(photo.frame * 10 ** rng.uniform(-1.7, -0.6), rng, rng.uniform(0.3, 1.5))


def _grainy(photo: Photo, rng: Random) -> Array:
    return _noisy(photo.frame, rng, rng.uniform(4, 25))


def _glaring(photo: Photo, rng: Random) -> Array:
    return photo.frame * rng.uniform(1.15, 2)


def _noisy(frame: Array, rng: Random, levels: float) -> Array:
    return frame + levels * rng.standard_normal(frame.shape, np.float32)


VARIATIONS: dict[str, Painter] = {"hair": _hair, "smooth skin": _smooth_skin, "cuff": _cuff}
"""These should cost a member nothing."""
MISPLACEMENTS: dict[str, Painter] = {
    "partly out of view": partial(_out_of_view, least=0.15, most=0.45),
    "half out of view": partial(_out_of_view, least=0.45, most=0.55),
    "under a sleeve": _under_a_sleeve,
    "fingers together": _fingers_together,
    "far away": _far_away,
}
POOR_PICTURES: dict[str, Painter] = {
    "blurred": _blurred,
    "faint veins": _faint,
    "dark": _dark,
    "grainy": _grainy,
    "glaring": _glaring,
}
TROUBLES = VARIATIONS | MISPLACEMENTS | POOR_PICTURES
