"""Hands, and things that are not hands, cut out on sheets of one layout."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, blur, depth_inside, disc
from appliance.biometrics.finding.locator import Shape
from appliance.biometrics.finding.placement import place
from appliance.biometrics.finding.pyramid import Pyramid
from appliance.biometrics.finding.silhouette import find_silhouette
from appliance.biometrics.finding.square import Square
from appliance.biometrics.pose import Pose
from appliance.biometrics.retry import Retry
from hw_sim.hands.varied import WRIST_PX, varied_hand
from hw_sim.training.textures import Random, any_texture, fractal

SHEET_PX = 384
SHEET_SIDES = 3.0
SHEET_AHEAD = 0.3
SKIN_LEVEL = 170
# Far from the people of the demo, the tests, the benchmarks and the ICA basis.
FIRST_PERSON = 2_000_000
SHAPES = (Shape.FIST,) * 4 + (Shape.SPREAD,) * 2 + (Shape.FINGERS_TOGETHER,)
_DOWN = np.array([0.0, 1.0])
_ROUGH = Square(np.array(WRIST_PX, float), _DOWN, side_px=130)


@dataclass(frozen=True)
class Cutout:
    shape: Shape
    sheets: list[Array]
    """Each is half the size of the last. The channels are the grey level, where it hides what lies
    behind, and where its skin can be read."""


def synthetic_cutouts(seed: int, numbers: Sequence[int]) -> list[Cutout]:
    """A hand's square is the one that the door's geometry gives its plain outline."""
    cutouts = []
    for number in numbers:
        shape = SHAPES[number % len(SHAPES)]
        hand = varied_hand(FIRST_PERSON + number, shape, np.random.default_rng([seed, 1, number]))
        plain, shown = find_silhouette(hand.plain), find_silhouette(200 * hand.image)
        if isinstance(plain, Retry) or isinstance(shown, Retry):
            continue
        square = place(plain, Pose.FIST if shape is Shape.FIST else Pose.OPEN, _ROUGH)
        if square and square.forward @ _DOWN > 0.85 and 85 < square.side_px < 170:
            readable = (plain if shape is Shape.FIST else shown).mask
            cutouts.append(Cutout(shape, _sheets(hand.image, hand.solid, readable, square)))
            if shape is Shape.SPREAD and number % 3 == 0:
                cutouts.append(Cutout(Shape.FINGERS_TOGETHER, _gaps_filled(cutouts[-1].sheets[0])))
    return cutouts


def things(seed: int, numbers: Sequence[int]) -> list[Cutout]:
    return [_thing(np.random.default_rng([seed, 2, number])) for number in numbers]


def _thing(rng: Random) -> Cutout:
    """A disc, slab, lump or stump of about a hand's size, which may reach in like an arm."""
    size = SHEET_PX // 2
    mask, middle = np.zeros((size, size), np.uint8), np.array([size / 2, 0.4 * size])
    radii = rng.uniform(0.11, 0.27, 2) * size
    corners = int(rng.choice([4, 4, 5, 6, 9, 40, 40]))
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners + rng.normal(0, 0.15)
    reach = 1 + rng.normal(0, rng.choice([0, 0, 0.04, 0.15]) * min(1, 8 / corners), (corners, 1))
    points = middle + np.column_stack([np.cos(angles), np.sin(angles)]) * radii * reach
    cv2.fillPoly(mask, [points.astype(np.int32)], (255,))
    if rng.random() < 0.55:
        width = radii[0] * rng.uniform(0.5, 1.0) * (0.72 if corners == 4 else 1)
        stem = [[-width, -size], [width, -size], [width, 0], [-width, 0]]
        cv2.fillPoly(mask, [(middle + stem).astype(np.int32)], (255,))
    inside = blur(mask.astype(np.float32), rng.uniform(0.3, 6)) > 127
    solid = blur(inside.astype(np.float32), rng.uniform(0.3, 2.5))
    rim = 1 - max(rng.uniform(-0.5, 0.9), 0) * np.exp(-depth_inside(inside) / rng.uniform(1, 14))
    texture = cv2.resize(any_texture(rng), (size, size)) * np.exp(rng.uniform(-4.5, -1))
    shade = np.exp(texture + cv2.resize(fractal(rng, 3), (size, size)) * rng.uniform(0, 0.15))
    sheet = cv2.resize(np.dstack([solid * rim * shade, solid, solid]), (SHEET_PX,) * 2)
    return Cutout(Shape.NO_HAND, _halvings(sheet * [SKIN_LEVEL, 255, 255]))


def _sheets(image: Array, solid: Array, readable: Array, square: Square) -> list[Array]:
    readable = cv2.resize(readable.astype(np.float32), image.shape[::-1])
    layers = np.dstack([image * SKIN_LEVEL, solid * 255, readable * 255]).astype(np.float32)
    sheet = square.moved(SHEET_AHEAD * _DOWN, _DOWN, SHEET_SIDES)
    return _halvings(Pyramid(layers).cut(sheet, SHEET_PX, cv2.BORDER_REPLICATE))


def _gaps_filled(sheet: Array) -> list[Array]:
    closed = cv2.morphologyEx(sheet, cv2.MORPH_CLOSE, disc(SHEET_PX // 16))
    return _halvings(np.where(sheet[..., 2:] > 250, sheet, closed))


def _halvings(sheet: Array) -> list[Array]:
    sheets: list[Array] = [np.rint(sheet).clip(0, 255).astype(np.uint8)]
    while len(sheets[-1]) > 24:
        sheets.append(cv2.resize(sheets[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return sheets
