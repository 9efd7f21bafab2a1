"""Pictures that show no hand: scikit-image's sample photographs, which no network has seen."""

from collections.abc import Iterator

import cv2
import numpy as np
import skimage.data
from skimage.util import img_as_float32

from appliance.biometrics.arrays import Array, blur

# Those that are in the package itself.
PHOTOGRAPHS = (
    "astronaut brick camera cat cell checkerboard clock coffee coins colorwheel grass gravel horse "
    "hubble_deep_field immunohistochemistry logo microaneurysms moon page retina rocket "
    "shepp_logan_phantom text"
)
WIDTH, HEIGHT = 640, 480
FAINT_DEPTH = 0.25


def things() -> Iterator[tuple[str, Array]]:
    """Each photograph plain, and as a faint texture on bright shapes of a fist's size."""
    rng = np.random.default_rng(0)
    for name in PHOTOGRAPHS.split():
        photograph = np.atleast_3d(img_as_float32(getattr(skimage.data, name)()))[..., :3]
        grey = cv2.resize(photograph.mean(axis=2), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        yield name, np.rint(255 * grey).astype(np.uint8)
        for shape, mask in _shapes(rng).items():
            lit = 210 * blur(mask, rng.uniform(0.5, 8)) * (1 - FAINT_DEPTH * (1 - grey))
            yield f"{name} on a {shape}", cv2.convertScaleAbs(lit + rng.normal(4, 1.5, lit.shape))


def _shapes(rng: np.random.Generator) -> dict[str, Array]:
    blank = np.zeros((HEIGHT, WIDTH), np.float32)
    half, reach = int(rng.integers(120, 200)), int(rng.integers(320, 440))
    left, right = WIDTH // 2 - half, WIDTH // 2 + half
    return {
        "disc": cv2.circle(blank.copy(), (WIDTH // 2, reach - half - 40), half + 20, (1,), -1),
        "slab": cv2.rectangle(blank.copy(), (left, 0), (right, reach), (1,), -1),
    }
