"""Turn a picture into what lies on the scanner: a hand, a print of it, or a screen showing it."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur, depth_inside
from appliance.biometrics.finding.silhouette import find_silhouette
from appliance.biometrics.retry import Retry
from hw_sim.optics.lighting import CELL_MM, GRID, X_MM, ring_shading
from hw_sim.optics.shapes import UNDAMAGED_SHEETS, Sheet, hand_height_mm, sheet_height_mm

FRAME_SIZE = (640, 480)
REFERENCE_EXPOSURE_US = 3000.0
# At the reference exposure, a picture on the lightest skin comes back at this share of its levels.
LIGHTEST_SKIN = 0.72
BACKDROP_LEVEL = 3.0
GLASS_LEVEL = 4.0
ROOM_LIGHT = 0.05
FADING_CELLS = 3


class Kind(StrEnum):
    HAND = "hand"
    PRINT = "print"
    SCREEN = "screen"
    REPLAY = "replay"
    """A screen that loops a film of the hand being scanned."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Grey levels at the reference exposure, for each source of light that may be on."""

    left: Array
    right: Array
    room_light: float = ROOM_LIGHT
    """Steady light from all around, as a share of a ring's."""
    pictures: Array | None = None
    """What a screen can show, stacked."""
    film: tuple[int, ...] = ()
    """Which picture is up in each thirtieth of a second, looping; -1 is black."""
    noisiness: float = 1.0
    """The sensor's noise, as a multiple of the usual."""
    tremor_px: float = 0.0
    arrival_s: float = 0.0
    """How long it takes to slide into place."""


_BACKDROP = np.full(FRAME_SIZE[::-1], BACKDROP_LEVEL, np.float32)
EMPTY_SCENE = Scene(_BACKDROP, _BACKDROP)


def make_scene(
    image: Array,
    kind: Kind,
    rng: np.random.Generator,
    *,
    reflectance: float | None = None,
    sheet: Sheet | None = None,
) -> Scene:
    """`reflectance` is 1 for the lightest skin. What is not given is drawn from `rng`."""
    picture = _fit_frame(image) * np.float32(LIGHTEST_SKIN * (reflectance or rng.uniform(0.5, 1)))
    if kind is Kind.HAND:
        return Scene(*_light_hand(picture, rng))
    if kind is Kind.PRINT:
        height_mm = sheet_height_mm(sheet or Sheet(rng.choice(UNDAMAGED_SHEETS)), rng)
        left, right = ring_shading(height_mm, gloss=rng.uniform(0, 0.15))
        ink = np.maximum(picture, BACKDROP_LEVEL)
        return Scene(ink * _enlarged(left), ink * _enlarged(right))
    # Common screens are black in the infrared. This one is not, which is the harder case.
    glass = [GLASS_LEVEL * _enlarged(s) for s in ring_shading(sheet_height_mm(Sheet.TILTED, rng))]
    if kind is Kind.SCREEN:
        return Scene(glass[0], glass[1], pictures=picture[None], film=(0,))
    film = [-1, 0, 1, *rng.integers(-1, 2, size=5).tolist()]
    rng.shuffle(film)
    return Scene(glass[0], glass[1], pictures=np.stack(_light_hand(picture, rng)), film=tuple(film))


def _light_hand(picture: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The picture already shows the hand under even light, so the two rings average to it."""
    mask = _solid_part(picture)
    left, right = ring_shading(hand_height_mm(mask, rng), wrap=rng.uniform(0.05, 0.3))
    floor_left, floor_right = ring_shading(np.zeros_like(X_MM))
    scatter_cells = rng.uniform(1.0, 3.0) / CELL_MM
    left = blur(left * mask, scatter_cells) + 1e-3 * floor_left
    right = blur(right * mask, scatter_cells) + 1e-3 * floor_right
    left_share = _enlarged(left / (left + right))
    both = 2 * np.maximum(picture, BACKDROP_LEVEL)
    return both * left_share, both * (1 - left_share)


def _solid_part(picture: Array) -> Mask:
    """Skin fades before the hand ends, so the solid reaches a little past the bright outline."""
    coarse = cv2.resize(picture, GRID, interpolation=cv2.INTER_AREA)
    found = find_silhouette(picture)
    if isinstance(found, Retry):
        return np.zeros(coarse.shape, bool)
    bright = cv2.resize(found.mask.astype(np.float32), GRID) > 0.5
    floor, peak = np.percentile(coarse, (5, 99))
    faded = (coarse > floor + 0.18 * (peak - floor)) & (depth_inside(~bright) <= FADING_CELLS)
    return bright | faded


def _enlarged(coarse: Array) -> Array:
    return cv2.resize(coarse.astype(np.float32), FRAME_SIZE)


def _fit_frame(image: Array) -> Array:
    """Scale to fit, upright pictures on their side, keeping the arm at the frame's edge."""
    if image.shape[0] > image.shape[1]:
        image = np.rot90(image)
    scale = min(FRAME_SIZE[0] / image.shape[1], FRAME_SIZE[1] / image.shape[0])
    width, height = (max(1, round(side * scale)) for side in image.shape[::-1])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    fitted = cv2.resize(np.ascontiguousarray(image), (width, height), interpolation=method)
    spare_x, spare_y = FRAME_SIZE[0] - width, FRAME_SIZE[1] - height
    left = 0 if fitted[:, 0].mean() >= fitted[:, -1].mean() else spare_x
    top = 0 if fitted[0].mean() >= fitted[-1].mean() else spare_y
    padding = ((top, spare_y - top), (left, spare_x - left))
    return np.pad(fitted, padding, constant_values=np.percentile(fitted, 10)).astype(np.float32)
