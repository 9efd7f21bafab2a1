"""Things that two people can have in common, painted onto their images.

Each painter draws one seeded mark. Marks on the hand go at the same place on each hand, which is
the worst case; marks on the window or the sensor go at the same place in each frame.
"""

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, blur
from appliance.lab.door.painting import (
    SHEET_PX,
    Painter,
    Photo,
    Random,
    rectangle,
    sheet,
    sleeve,
    strokes,
    weave,
)


def _small_plaster(photo: Photo, rng: Random) -> Array:
    return photo.covered(rectangle(rng, 0.26, 0.16), rng.uniform(0.2, 1.2) * weave(rng, 0.1))


def _plaster(photo: Photo, rng: Random) -> Array:
    where = rectangle(rng, rng.uniform(0.3, 0.7), rng.uniform(0.2, 0.45))
    return photo.covered(where, rng.uniform(0.1, 1.3) * weave(rng, 0.2))


def _tape(photo: Photo, rng: Random) -> Array:
    strips = [rectangle(rng, 1.2, rng.uniform(0.04, 0.2)) for _ in range(rng.integers(1, 4))]
    return photo.covered(np.max(strips, axis=0), rng.uniform(0.1, 1.3) + sheet())


def _pen(photo: Photo, rng: Random) -> Array:
    ink = blur(strokes(rng, rng.integers(2, 9), rng.integers(2, 9)), rng.uniform(0.3, 1.5))
    return photo.inked(rng.uniform(0.15, 0.9) * ink)


def _soft_drawing(photo: Photo, rng: Random) -> Array:
    """Lines as wide, soft and faint as veins."""
    ink = blur(strokes(rng, rng.integers(2, 9), rng.integers(5, 12)), rng.uniform(2, 4))
    return photo.inked(rng.uniform(0.1, 0.45) * ink)


def _faded_drawing(photo: Photo, rng: Random) -> Array:
    """Many lines, half washed off."""
    lines = strokes(rng, rng.integers(3, 14), rng.integers(3, 12))
    return photo.inked(np.exp(rng.uniform(-3.2, -1.3)) * blur(lines, rng.uniform(1, 4.5)))


def _tattoo(photo: Photo, rng: Random) -> Array:
    lines, width_px = np.zeros((SHEET_PX, SHEET_PX), np.uint8), int(rng.integers(3, 10))
    word = "".join(rng.choice(list("ABEGKMRSW48"), 3))
    cv2.putText(lines, word, (110, 220), cv2.FONT_HERSHEY_SIMPLEX, 2.6, 255, width_px)
    cv2.circle(lines, (192, 192), int(rng.integers(70, 130)), 255, width_px)
    ink = blur(lines.astype(np.float32) / 255, rng.uniform(0.8, 2.5))
    return photo.inked(rng.uniform(0.2, 0.8) * ink)


def _glove(photo: Photo, rng: Random) -> Array:
    seams = 1 - rng.uniform(0, 0.3) * blur(strokes(rng, rng.integers(0, 4), 4), 2)
    return photo.covered(sheet() + 1, weave(rng, 0.2 * rng.integers(2)) * seams)


def _sleeve(photo: Photo, rng: Random) -> Array:
    return sleeve(photo, rng, rng.uniform(0.2, 0.7))


def _bracelet(photo: Photo, rng: Random) -> Array:
    where, row, radius = sheet(), int(rng.integers(20, 130)), int(rng.integers(8, 20))
    for column in range(0, SHEET_PX, 2 * radius):
        cv2.circle(where, (column, row + column // 12), radius, 1, cv2.FILLED)
    return photo.covered(where, rng.uniform(0.1, 1.4) + sheet())


def _patch(photo: Photo, rng: Random) -> Array:
    """All but a small square is hidden."""
    return photo.covered(1 - rectangle(rng, 0.27, 0.27), sheet() + 1)


def _dirt(photo: Photo, rng: Random) -> Array:
    dirt = sheet()
    for x, y in rng.integers(60, SHEET_PX - 60, (rng.integers(10, 80), 2)).tolist():
        cv2.circle(dirt, (x, y), int(rng.integers(1, 8)), 1, cv2.FILLED)
    dirt = blur(dirt, rng.uniform(0.5, 3))
    return photo.behind_glass(rng.uniform(0.15, 0.7) * dirt)


def _scratch(photo: Photo, rng: Random) -> Array:
    lines = blur(strokes(rng, rng.integers(2, 9), rng.integers(1, 3)), rng.uniform(0.3, 1.5))
    return photo.behind_glass(-rng.uniform(-0.7, 0.4) * lines)


def _banding(photo: Photo, rng: Random) -> Array:
    axis = int(rng.integers(2))
    count = photo.frame.shape[axis]
    waves = np.sin(np.arange(count) * 2 * np.pi / rng.uniform(6, 40))
    uneven = blur(rng.normal(0, 1, (count, 1)), rng.uniform(0.5, 4)).ravel()
    bands = waves if rng.integers(2) else uneven / uneven.std() / 2
    return photo.frame * np.expand_dims(1 + rng.uniform(0.02, 0.25) * bands, 1 - axis)


def _stripes(photo: Photo, rng: Random) -> Array:
    """Stripes at any angle, in place of veins or over them."""
    rows, columns = np.indices(photo.frame.shape, np.float32) * 2 * np.pi / rng.uniform(8, 40)
    angle = rng.uniform(0, np.pi)
    stripes = np.sin(rows * np.sin(angle) + columns * np.cos(angle)) > rng.uniform(0, 0.8)
    under = photo.veinless if rng.integers(2) else photo.frame
    return under * (1 - rng.uniform(0.05, 0.5) * blur(stripes.astype(np.float32), 1.5))


def _stamp(photo: Photo, rng: Random) -> Array:
    """A star in a box, unevenly inked, as at a club's door."""
    lines, points = sheet(), int(rng.integers(5, 9))
    angles = np.arange(2 * points) * np.pi / points + rng.uniform(0, np.pi)
    reach = rng.uniform(60, 120) * np.tile([1, rng.uniform(0.3, 0.7)], points)
    star = (
        rng.uniform(160, 224, 2)
        + np.column_stack([np.cos(angles), np.sin(angles)]) * reach[:, None]
    )
    box = cv2.boxPoints(cv2.minAreaRect(star.astype(np.float32)))
    shapes = [star.astype(np.int32), box.astype(np.int32)]
    cv2.polylines(lines, shapes, True, 1, int(rng.integers(3, 9)))
    uneven = cv2.resize(rng.uniform(0.4, 1, (9, 9)).astype(np.float32), lines.shape)
    return photo.inked(rng.uniform(0.1, 0.6) * uneven * blur(lines, rng.uniform(1, 3.5)))


def _henna(photo: Photo, rng: Random) -> Array:
    """A rosette, which is faint in the infrared."""
    angles = np.linspace(0, 4 * np.pi, 500)
    reach = rng.uniform(70, 150) * np.cos(rng.integers(3, 10) / 2 * angles + rng.uniform(0, 6))
    path = SHEET_PX / 2 + np.column_stack([np.cos(angles), np.sin(angles)]) * reach[:, None]
    lines = cv2.polylines(sheet(), [path.astype(np.int32)], False, 1, int(rng.integers(3, 8)))
    return photo.inked(rng.uniform(0.05, 0.3) * blur(lines, rng.uniform(1, 3)))


def _scar(photo: Photo, rng: Random) -> Array:
    """Pale lines with dark flanks."""
    lines = strokes(rng, rng.integers(1, 5), rng.integers(4, 10))
    return photo.inked(rng.uniform(0.15, 0.6) * (blur(lines, 6) - blur(lines, 2)))


def _smear(photo: Photo, rng: Random) -> Array:
    """Arcs that a cloth left on the window."""
    lines, centre = sheet(), rng.integers(0, SHEET_PX, 2).tolist()
    for radius in rng.integers(30, 330, rng.integers(5, 25)).tolist():
        start, width_px = rng.uniform(0, 360), int(rng.integers(2, 7))
        cv2.ellipse(lines, centre, (radius, radius), 0, start, start + 150, (1,), width_px)
    return photo.behind_glass(rng.uniform(0.04, 0.25) * blur(lines, rng.uniform(1, 3)))


def _net(photo: Photo, rng: Random) -> Array:
    """Lace, or a net bandage: skin shows through its holes."""
    places = np.indices((SHEET_PX, SHEET_PX), np.float32).T * 2 * np.pi / rng.uniform(22, 60)
    angles = rng.uniform(0, np.pi) + np.arange(3) * np.pi / 3
    holes = np.cos(places @ np.array([np.cos(angles), np.sin(angles)], np.float32)).sum(axis=2)
    threads = blur((holes < -0.9).astype(np.float32), rng.uniform(0.8, 2.5))
    return photo.inked(rng.uniform(-0.3, 0.6) * threads)


FITTED_MARKS: dict[str, Painter] = {
    "small plaster": _small_plaster,
    "plaster": _plaster,
    "tape": _tape,
    "pen": _pen,
    "soft drawing": _soft_drawing,
    "faded drawing": _faded_drawing,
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
"""The fusion's examples include marks of these kinds."""
OTHER_MARKS: dict[str, Painter] = {
    "stamp": _stamp,
    "henna": _henna,
    "scar": _scar,
    "smear": _smear,
    "net": _net,
}
MARKS = FITTED_MARKS | OTHER_MARKS
