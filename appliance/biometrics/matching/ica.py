"""ICA codes of ridge fields, which rank a whole gallery and find each hand's pose at once.

The basis is frozen and comes from synthetic hands (`veingate-sim freeze`), so the door needs no
training and an erased person leaves no trace in it.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from appliance.biometrics.arrays import Array, halved
from appliance.biometrics.matching.poses import PLAUSIBILITY, PosedProbe
from appliance.biometrics.network import DATA
from appliance.biometrics.reading.ridges import line_image
from appliance.biometrics.template import Template

BASIS_FILE = DATA / "ica-basis.npy"
COARSE_COMPONENTS = 192
"""The first of the basis span the widest waves. They alone are tried in every pose."""
_HANDS_A_BATCH = 512  # Keeps each product in the processor's cache.


class Found(NamedTuple):
    row: int
    """Of the codes that were searched."""
    cosine: float
    pose: int
    """A row of POSES."""


@cache
def basis() -> Array:
    """One row for each independent component."""
    with BASIS_FILE.open("rb") as file:
        return np.load(file).astype(np.float32)


def reduced(fields: Sequence[Array]) -> Array:
    """What the basis describes: each field's line image at half its size, as a flat row."""
    return line_image(np.stack([halved(field) for field in fields])).reshape(len(fields), -1)


def encode(templates: Sequence[Template]) -> Array:
    """One row for each template, scaled so that its coarse part has unit length."""
    codes = reduced([template.field.astype(np.float32) for template in templates]) @ basis().T
    return codes / _lengths(codes[:, :COARSE_COMPONENTS])


def search(probe: PosedProbe, codes: Array, most: int | None = None) -> list[Found]:
    """The codes most like the probe, best first."""
    images = probe.reduced_images()
    coarse = images @ basis()[:COARSE_COMPONENTS].T
    posed = coarse * (PLAUSIBILITY[:, None] / _lengths(coarse))
    best = np.empty(len(codes), np.float32)
    for start in range(0, len(codes), _HANDS_A_BATCH):
        batch = slice(start, start + _HANDS_A_BATCH)
        best[batch] = (posed @ codes[batch, :COARSE_COMPONENTS].T).max(axis=0)
    rows = (
        np.argpartition(-best, most)[:most] if most and most < len(best) else np.arange(len(best))
    )
    kept = codes[rows]
    poses = (kept[:, :COARSE_COMPONENTS] @ posed.T).argmax(axis=1)
    needed, places = np.unique(poses, return_inverse=True)
    whole = np.hstack([coarse[needed], (basis()[COARSE_COMPONENTS:] @ images[needed].T).T])
    cosines = ((whole / _lengths(whole))[places] * kept / _lengths(kept)).sum(axis=1)
    cosines *= PLAUSIBILITY[poses]
    found = map(Found, rows.tolist(), cosines.tolist(), poses.tolist())
    return sorted(found, key=lambda one: -one.cosine)


def _lengths(rows: Array) -> Array:
    return np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6
