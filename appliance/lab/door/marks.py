"""Things that two people can have in common, painted onto their images.

Each painter draws one seeded mark. Marks on the hand go at the same place on each hand, which is
the worst case; marks on the window or the sensor go at the same place in each frame.
"""

from collections.abc import Callable
from typing import SupportsInt

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, blur
from appliance.biometrics.finding.normalize import normalize
from appliance.biometrics.finding.silhouette import find_silhouette
from appliance.biometrics.retry import Retry

SHEET_PX = 384  # Spans the back of the hand, at about four pixels to the millimetre.
Random = np.random.Generator
Painter = Callable[[Array, Random], Array]


def paint(frame: Array, kind: str, seed: int) -> Array:
    painted = PAINTERS[kind](frame.astype(np.float32), np.random.default_rng(seed))
    return np.rint(painted).clip(0, 255).astype(np.uint8)


def _sheet() -> Array:
    return np.zeros((SHEET_PX, SHEET_PX), np.float32)


def _onto_hand(frame: Array, sheet: Array) -> Array:
    crop = normalize(frame)
    if isinstance(crop, Retry):
        return np.zeros_like(frame)
    square = np.array([[0, 0], [1, 0], [1, 1]], np.float32) * SHEET_PX
    matrix = cv2.getAffineTransform(square, crop.corners[:3].astype(np.float32))
    sheet = blur(sheet, 0.35 * SHEET_PX / crop.frame_side_px)
    return cv2.warpAffine(sheet, matrix, frame.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _veinless(frame: Array) -> Array:
    """The same hand under the same light, with nothing on its skin."""
    silhouette = find_silhouette(frame)
    if isinstance(silhouette, Retry):
        return frame
    hand = cv2.resize(silhouette.mask.astype(np.float32), frame.shape[::-1])
    sigma = float(np.sqrt(hand.sum())) / 18
    smooth = blur(frame * hand, sigma) / (blur(hand, sigma) + 1e-6)
    own_noise = np.random.default_rng(int(frame.sum())).normal(0, 2, frame.shape)
    return ((smooth + own_noise) * hand + frame * (1 - hand)).astype(np.float32)


def _cover(frame: Array, where: Array, shade: Array) -> Array:
    alpha = _onto_hand(frame, where)
    return frame * (1 - alpha) + _veinless(frame) * _onto_hand(frame, shade) * alpha


def _rectangle(rng: Random, length: float, width: float) -> Array:
    centre = (rng.uniform(0.35, 0.65, 2) * SHEET_PX).tolist()
    corners = cv2.boxPoints((centre, (length * SHEET_PX, width * SHEET_PX), rng.uniform(0, 180)))
    filled = cv2.fillConvexPoly(_sheet(), corners.astype(np.int32), 1)
    return blur(filled, rng.uniform(0.5, 2.5))


def _weave(rng: Random, depth: float) -> Array:
    rows, columns = np.indices((SHEET_PX, SHEET_PX), np.float32) * 2 * np.pi / rng.uniform(8, 36)
    return 1 - depth * rng.random() * (1 + np.sin(columns) * np.cos(rows * rng.integers(2))) / 2


def _strokes(rng: Random, count: SupportsInt, width_px: SupportsInt) -> Array:
    sheet = np.zeros((SHEET_PX, SHEET_PX), np.uint8)
    for _ in range(int(count)):
        headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.2, rng.integers(10, 28)))
        path = np.cumsum(10 * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
        path += rng.uniform(0.25, 0.75, 2) * SHEET_PX - path.mean(axis=0)
        cv2.polylines(sheet, [path.astype(np.int32)], False, 255, int(width_px), cv2.LINE_AA)
    return sheet.astype(np.float32) / 255


def _small_plaster(frame: Array, rng: Random) -> Array:
    return _cover(frame, _rectangle(rng, 0.26, 0.16), rng.uniform(0.2, 1.2) * _weave(rng, 0.1))


def _plaster(frame: Array, rng: Random) -> Array:
    where = _rectangle(rng, rng.uniform(0.3, 0.7), rng.uniform(0.2, 0.45))
    return _cover(frame, where, rng.uniform(0.1, 1.3) * _weave(rng, 0.2))


def _tape(frame: Array, rng: Random) -> Array:
    strips = [_rectangle(rng, 1.2, rng.uniform(0.04, 0.2)) for _ in range(rng.integers(1, 4))]
    return _cover(frame, np.max(strips, axis=0), rng.uniform(0.1, 1.3) + _sheet())


def _pen(frame: Array, rng: Random) -> Array:
    ink = blur(_strokes(rng, rng.integers(2, 9), rng.integers(2, 9)), rng.uniform(0.3, 1.5))
    return frame * (1 - rng.uniform(0.15, 0.9) * _onto_hand(frame, ink))


def _soft_drawing(frame: Array, rng: Random) -> Array:
    """Lines as wide, soft and faint as veins."""
    ink = blur(_strokes(rng, rng.integers(2, 9), rng.integers(5, 12)), rng.uniform(2, 4))
    return frame * (1 - rng.uniform(0.1, 0.45) * _onto_hand(frame, ink))


def _tattoo(frame: Array, rng: Random) -> Array:
    sheet, width_px = np.zeros((SHEET_PX, SHEET_PX), np.uint8), int(rng.integers(3, 10))
    word = "".join(rng.choice(list("ABEGKMRSW48"), 3))
    cv2.putText(sheet, word, (110, 220), cv2.FONT_HERSHEY_SIMPLEX, 2.6, 255, width_px)
    cv2.circle(sheet, (192, 192), int(rng.integers(70, 130)), 255, width_px)
    ink = blur(sheet.astype(np.float32) / 255, rng.uniform(0.8, 2.5))
    return frame * (1 - rng.uniform(0.2, 0.8) * _onto_hand(frame, ink))


def _glove(frame: Array, rng: Random) -> Array:
    seams = 1 - rng.uniform(0, 0.3) * blur(_strokes(rng, rng.integers(0, 4), 4), 2)
    return _cover(frame, _sheet() + 1, _weave(rng, 0.2 * rng.integers(2)) * seams)


def _sleeve(frame: Array, rng: Random) -> Array:
    where = _sheet()
    where[: int(rng.uniform(0.2, 0.7) * SHEET_PX)] = 1
    folds = 1 - 0.3 * blur(_strokes(rng, 4, 6), 3)
    return _cover(frame, where, rng.uniform(0.4, 1.2) * _weave(rng, 0.3) * folds)


def _bracelet(frame: Array, rng: Random) -> Array:
    where, row, radius = _sheet(), int(rng.integers(20, 130)), int(rng.integers(8, 20))
    for column in range(0, SHEET_PX, 2 * radius):
        cv2.circle(where, (column, row + column // 12), radius, 1, cv2.FILLED)
    return _cover(frame, where, rng.uniform(0.1, 1.4) + _sheet())


def _patch(frame: Array, rng: Random) -> Array:
    """All but a small square is hidden."""
    return _cover(frame, 1 - _rectangle(rng, 0.27, 0.27), _sheet() + 1)


def _dirt(frame: Array, rng: Random) -> Array:
    dirt = _sheet()
    for x, y in rng.integers(60, SHEET_PX - 60, (rng.integers(10, 80), 2)).tolist():
        cv2.circle(dirt, (x, y), int(rng.integers(1, 8)), 1, cv2.FILLED)
    dirt = cv2.resize(blur(dirt, rng.uniform(0.5, 3)), frame.shape[::-1])
    return frame * (1 - rng.uniform(0.15, 0.7) * dirt)


def _scratch(frame: Array, rng: Random) -> Array:
    lines = blur(_strokes(rng, rng.integers(2, 9), rng.integers(1, 3)), rng.uniform(0.3, 1.5))
    return frame * (1 + rng.uniform(-0.7, 0.4) * cv2.resize(lines, frame.shape[::-1]))


def _banding(frame: Array, rng: Random) -> Array:
    axis = int(rng.integers(2))
    count = frame.shape[axis]
    waves = np.sin(np.arange(count) * 2 * np.pi / rng.uniform(6, 40))
    uneven = blur(rng.normal(0, 1, (count, 1)), rng.uniform(0.5, 4)).ravel()
    bands = waves if rng.integers(2) else uneven / uneven.std() / 2
    return frame * np.expand_dims(1 + rng.uniform(0.02, 0.25) * bands, 1 - axis)


def _stripes(frame: Array, rng: Random) -> Array:
    """Stripes at any angle, in place of veins or over them."""
    rows, columns = np.indices(frame.shape, np.float32) * 2 * np.pi / rng.uniform(8, 40)
    angle = rng.uniform(0, np.pi)
    stripes = np.sin(rows * np.sin(angle) + columns * np.cos(angle)) > rng.uniform(0, 0.8)
    under = _veinless(frame) if rng.integers(2) else frame
    return under * (1 - rng.uniform(0.05, 0.5) * blur(stripes.astype(np.float32), 1.5))


PAINTERS: dict[str, Painter] = {
    "small plaster": _small_plaster,
    "plaster": _plaster,
    "tape": _tape,
    "pen": _pen,
    "soft drawing": _soft_drawing,
    "tattoo": _tattoo,
    "glove": _glove,
    "sleeve": _sleeve,
    "bracelet": _bracelet,
    "patch": _patch,
    "dirt": _dirt,
    "scratch": _scratch,
    "banding": _banding,
    "stripes": _stripes,
}
