"""Random pictures of cloth, rooms, ink and hair.

None is one of the marks that `veingate-sim accuracy` paints, so those stay a test.
"""

import string

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, blur

SIZE_PX = 192
"""Cloth, ink and hair are drawn at a crop's scale, about 1.4 pixels to the millimetre."""
FINE = 3  # Lines are drawn this many times larger, and reduced.
Random = np.random.Generator
_ROWS, _COLUMNS = np.indices((SIZE_PX, SIZE_PX), np.float32)


def fractal(rng: Random, slope: float) -> Array:
    """Unit noise, smoother with a steeper slope."""
    waves = np.hypot(np.fft.fftfreq(SIZE_PX)[:, None], np.fft.rfftfreq(SIZE_PX)) + 1 / SIZE_PX
    spectrum = np.fft.rfft2(rng.standard_normal((SIZE_PX, SIZE_PX))) * waves**-slope
    return _unit(np.fft.irfft2(spectrum))


def weave(rng: Random) -> Array:
    """Ribs, checks or knitting, of unit depth."""
    period_px, wobble = np.exp(rng.uniform(np.log(2.3), np.log(22))), rng.uniform(0, 1) ** 3
    first, second = (
        np.sin(2 * np.pi * along / period_px + 2 * wobble * fractal(rng, 2.5))
        for along in (_COLUMNS, _ROWS * rng.choice([1, rng.uniform(0.5, 1.5)]))
    )
    uneven = np.tile(blur(rng.standard_normal((1, SIZE_PX)), rng.uniform(0.3, 3)), (SIZE_PX, 1))
    pattern = (first, first * second, first + second, uneven)[rng.integers(4)]
    return _unit(np.tanh(_unit(pattern) * rng.uniform(0.3, 3) + rng.normal(0, 0.7)))


def cloth(rng: Random) -> Array:
    """Its shade, about 1."""
    folds = cv2.resize(fractal(rng, 2.2)[: rng.integers(20, SIZE_PX)], (SIZE_PX, SIZE_PX))
    grain = fractal(rng, rng.uniform(0, 1))
    depths = rng.uniform(0, 1, 3) ** 2 * [0.2, 0.2, 0.08]
    return np.exp(depths[0] * weave(rng) + depths[1] * folds + depths[2] * grain).astype("f4")


def room(rng: Random) -> Array:
    """Shaded shapes that hide each other, 0 to about 1: the statistics of a photograph."""
    picture = np.full((SIZE_PX, SIZE_PX), rng.uniform(0, 0.5), np.float32)
    patterns = [cloth(rng), cloth(rng), np.exp(0.3 * fractal(rng, 1.5)), 1 + 0.2 * fractal(rng, 3)]
    count = int(rng.choice([4, 12, 30, 90]))
    for reach in np.sort(np.exp(rng.uniform(np.log(3), np.log(100), count)))[::-1]:
        points = (rng.uniform(0, SIZE_PX, 2) + rng.normal(0, reach / 2, (5, 2))).astype(np.int32)
        mask, kind = np.zeros(picture.shape, np.uint8), rng.integers(4)
        if kind == 0:
            cv2.fillPoly(mask, [points[: rng.integers(3, 6)]], (1,))
        elif kind == 1:
            axes = (int(reach * rng.uniform(0.1, 0.6)), int(reach / 2))
            cv2.ellipse(mask, points[0].tolist(), axes, rng.uniform(0, 180), 0, 360, (1,), -1)
        else:
            width = 1 + int(reach * rng.uniform(0, 0.1 if kind == 2 else 0.4))
            cv2.polylines(mask, [points[: rng.integers(2, 5)]], False, (1,), width)
        rounded = blur(mask.astype(np.float32), rng.uniform(0.3, 4)) ** rng.uniform(0, 2)
        shade = rng.random() ** 1.5 * rounded * patterns[rng.integers(len(patterns))]
        picture = np.where(mask, shade, picture).astype(np.float32)
    return blur(picture, rng.uniform(0.3, 1.2)).clip(0)


def any_texture(rng: Random) -> Array:
    """Of unit depth."""
    kind = rng.integers(5)
    return (
        fractal(rng, rng.uniform(0.5, 2.5))
        if kind == 0
        else _unit((weave, ink, room, room)[kind - 1](rng))
    )


def ink(rng: Random) -> Array:
    """Writing, lines, rings and spots, 0 to 1."""
    sheet, width = _fine_sheet(), int(np.exp(rng.uniform(0.3, 2.6)))
    kind = rng.integers(5)
    for _ in range(rng.integers(8, 120) if kind == 0 else rng.integers(1, 9)):
        x, y = rng.integers(80, len(sheet) - 80, 2).tolist()
        if kind == 0:
            cv2.circle(sheet, (x, y), int(rng.integers(1, 3 + width)), (255,), -1)
        elif kind == 1:
            word = "".join(rng.choice(list(string.ascii_letters + string.digits), 4))
            font = int(rng.integers(8))
            cv2.putText(sheet, word, (x - 80, y), font, rng.uniform(1, 4), (255,), min(width, 9))
        elif kind == 2:
            axes = rng.integers(15, 130, 2).tolist()
            cv2.ellipse(sheet, (x, y), axes, 0, 0, rng.uniform(120, 500), (255,), width)
        else:
            turns = rng.normal(0, rng.choice([0.02, 0.15, 0.5]), rng.integers(8, 45))
            path = np.exp(1j * (rng.uniform(0, 7) + turns.cumsum())).cumsum() * 8
            path += x + 1j * y - path.mean()
            points = np.column_stack([path.real, path.imag]).astype(np.int32)
            cv2.polylines(sheet, [points], False, (255,), width)
    return _reduced(sheet)


def hair(rng: Random) -> Array:
    """From a few hairs to a pelt, combed or tangled, 0 to 1."""
    sheet, count = _fine_sheet(), int(np.exp(rng.uniform(5, 8.3)))
    angles = rng.normal(0, rng.uniform(0.1, 1.5), (count, 1)) + rng.normal(0, 0.25, (count, 3))
    steps = np.exp(1j * angles) * rng.uniform(0.4, 1, (count, 1)) * rng.uniform(6, 24)
    roots = rng.uniform(0, len(sheet), (count, 2)) @ [1, 1j]
    paths = np.column_stack([roots, steps]).cumsum(axis=1)
    cv2.polylines(sheet, list(np.dstack([paths.real, paths.imag]).astype(np.int32)), False, (255,))
    return _reduced(sheet) * (1 + rng.uniform(0, 0.6) * fractal(rng, 3)).clip(0, 1.5)


def wrinkles(rng: Random) -> Array:
    """The grain of bare skin, of unit depth."""
    across_px, along_px = rng.uniform(0.3, 0.9), rng.uniform(0.5, 2.5)
    grain = cv2.GaussianBlur(fractal(rng, 0.3), (0, 0), sigmaX=across_px, sigmaY=along_px)
    return _unit(grain * np.exp(0.4 * fractal(rng, 2.5)))


def _fine_sheet() -> Array:
    return np.zeros((FINE * SIZE_PX,) * 2, np.uint8)


def _reduced(sheet: Array) -> Array:
    return cv2.resize(sheet, (SIZE_PX,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _unit(picture: Array) -> Array:
    return ((picture - picture.mean()) / (picture.std() + 1e-6)).astype(np.float32)
