"""Tell a hand from a picture of one by how it answers the lights.

A screen shines with the rings off. A sheet is shaded smoothly from side to side, whereas a hand
curves away at its own outline, so that each edge is brighter under the ring that it faces.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur, disc
from appliance.biometrics.finding.silhouette import find_silhouette
from appliance.biometrics.retry import Retry
from appliance.hardware.rings import RINGS, Light
from appliance.scanner.relief import measure_relief
from appliance.scanner.sequence import Sequence
from appliance.scanner.strobe import quartered

BRIGHT_SHARE_OF_PEAK = 0.3
MIN_PIXELS = 200


@dataclass(frozen=True)
class Signs:
    """Each is the worst over the frames of a sequence."""

    ambient: float
    """The hand's brightness with the rings off over that with one on: near 1 for a screen."""
    relief: float
    """How much the rings' log ratio turns at the outline: near 0 for a sheet."""
    sameness: float
    """The correlation of fine detail between lit frames: near 1 for one still object."""


def ambient_share(dark: Array, lit: Array) -> float:
    """Taken over whatever is brightest in either frame, so a film cannot hide in black frames."""
    brightest = np.maximum(dark, lit)
    region = brightest >= BRIGHT_SHARE_OF_PEAK * np.percentile(brightest, 99)
    return float(dark[region].mean() / max(lit[region].mean(), 1e-3))


def measure_signs(sequence: Sequence) -> Signs:
    dark = sequence.last(Light.OFF).small
    lit = sequence.under(*RINGS)
    both = (sequence.last(Light.LEFT).small + sequence.last(Light.RIGHT).small) / 2
    ambient = max(ambient_share(shot.small, both) for shot in sequence.under(Light.OFF))
    skin = _skin(both - dark)
    clipped = quartered(np.any([shot.clipped for shot in lit], axis=0).astype(np.float32)) > 0
    usable = cv2.erode((skin & ~clipped).view(np.uint8), disc(1)).view(bool)
    # Away from the outline, which two different hands can share.
    inner = cv2.erode(usable.view(np.uint8), disc(4)).view(bool)
    if inner.sum() < MIN_PIXELS:
        return Signs(ambient, 0.0, 0.0)
    logs = [(shot.light, np.log(np.maximum(shot.small - dark, 1.0))) for shot in lit]
    left, right = (dict(logs)[ring] for ring in RINGS)
    ratios = [log - right if light is Light.LEFT else left - log for light, log in logs]
    relief = measure_relief(ratios, (left + right) / 2, skin, usable)
    return Signs(ambient, relief, _sameness([log for _, log in logs], inner))


def _skin(even: Array) -> Mask:
    """The outline that recognition reads, so that nothing beside a print can lend it relief."""
    found = find_silhouette(even)
    if isinstance(found, Retry):
        return np.zeros(even.shape, bool)
    mask = found.mask.astype(np.float32)
    return cv2.resize(mask, even.shape[::-1], interpolation=cv2.INTER_LINEAR) > 0.5


def _sameness(logs: list[Array], inner: Mask) -> float:
    detail = np.array([(blur(log, 0.8) - blur(log, 2.0))[inner] for log in logs])
    detail -= np.median(detail, axis=1, keepdims=True)
    # The few strong shadows between knuckles differ by ring, and must not outweigh faint veins.
    detail = np.tanh(detail / (3 * np.median(abs(detail), axis=1, keepdims=True) + 1e-9))
    detail -= detail.mean(axis=1, keepdims=True)
    detail /= np.linalg.norm(detail, axis=1, keepdims=True) + 1e-9
    return float((detail @ detail[-1]).min())
