"""ICA codes of ridge fields, which rank a whole gallery and find each hand's pose at once.

The basis is frozen and comes from synthetic hands (`veingate-sim freeze`), so the door needs no
training and an erased person leaves no trace in it.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from appliance.biometrics.arrays import Array, halved
from appliance.biometrics.matching.poses import PosedProbe
from appliance.biometrics.template import Template

BASIS_FILE = files("appliance.biometrics") / "data" / "ica-basis-1.npy"
_HANDS_A_BATCH = 1024  # Keeps each product in the processor's cache.


@cache
def basis() -> Array:
    """One column for each independent component."""
    with BASIS_FILE.open("rb") as file:
        return np.load(file).astype(np.float32)


def encode(templates: Sequence[Template]) -> Array:
    """One unit-length row for each template."""
    fields = [halved(template.field.astype(np.float32)).ravel() for template in templates]
    return _unit_rows(np.stack(fields) @ basis())


def search(probe: PosedProbe, codes: Array) -> tuple[Array, Array]:
    """For each code: the cosine at the probe's best pose, and that pose's row in POSES."""
    posed = _unit_rows(probe.reduced_fields() @ basis())
    scores, poses = np.empty(len(codes), np.float32), np.empty(len(codes), int)
    for start in range(0, len(codes), _HANDS_A_BATCH):
        batch = slice(start, start + _HANDS_A_BATCH)
        cosines = codes[batch] @ posed.T
        poses[batch] = cosines.argmax(axis=1)
        scores[batch] = cosines[np.arange(len(cosines)), poses[batch]]
    return scores, poses


def _unit_rows(rows: Array) -> Array:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
