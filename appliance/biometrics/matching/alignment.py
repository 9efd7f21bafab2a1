"""Bend a probe onto a template, as skin slides over the veins between visits."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from appliance.biometrics.arrays import Array, Mask
from appliance.biometrics.matching.poses import PAD_PX, POSES, PosedProbe
from appliance.biometrics.reading.ridges import FIELD_PX

BLOCK_PX = 8
BLOCKS = FIELD_PX // BLOCK_PX
REACH_PX = 4
VOTE_SOFTNESS = 0.2
# How far a block listens to its neighbours, in blocks.
STIFF, SUPPLE = 2.2, 1.2
# Further passes are made for a pair whose cosine is in their range. One hand's shots settle in
# place, while a stranger's blocks wander and lose what luck gave them. No stranger comes near the
# supple passes, which would flatter it.
REFINEMENTS = (
    ((0.14, 1), (STIFF,) * 3),
    ((0.17, 0.4), (STIFF,) * 6),
    ((0.4, 1), (SUPPLE,) * 2),
)

_SPAN = 2 * REACH_PX + 1
_WINDOW_PX = FIELD_PX + 2 * REACH_PX
_SHIFTS = np.indices((_SPAN, _SPAN), np.float32)[::-1].reshape(2, -1).T - REACH_PX
_WINDOW_PIXELS = np.indices((_WINDOW_PX, _WINDOW_PX), np.float32).T.copy() - REACH_PX
_PIXELS = _WINDOW_PIXELS[REACH_PX:-REACH_PX, REACH_PX:-REACH_PX].copy()
_PLACES = np.indices((BLOCKS, BLOCKS)).reshape(2, -1).T
_DISTANCES = np.linalg.norm(_PLACES[:, None] - _PLACES, axis=2)
# A block has no vote on its own shift, so a stranger's blocks cannot each pick a lucky one.
_VOTES = {
    width: (np.exp(-((_DISTANCES / width) ** 2) / 2) - np.eye(BLOCKS**2)).astype(np.float32)
    for width in (STIFF, SUPPLE)
}


@dataclass(frozen=True)
class Aligned:
    """The probe in the template's coordinates."""

    field: Array
    mask: Mask
    bold: Mask
    suspicion: Array
    segments: Array


def align(probe: PosedProbe, pose: int, field: Array) -> Aligned:
    """Start from a row of POSES, then let each block follow its neighbours."""
    turn, x, y = POSES[pose].tolist()
    canvas, levels, suspicion, segments = probe.at_turn(turn)
    left, top = PAD_PX + x - REACH_PX, PAD_PX + y - REACH_PX
    origin = np.array([PAD_PX + x, PAD_PX + y], np.float32)
    window = canvas[top : top + _WINDOW_PX, left : left + _WINDOW_PX]
    flow = _voted_flow(window, field, _VOTES[STIFF], origin)
    bent = cv2.remap(canvas, _PIXELS + flow, None, cv2.INTER_LINEAR)
    for (least, most), widths in REFINEMENTS:
        cosine = np.vdot(bent, field) / np.sqrt(np.vdot(bent, bent) * np.vdot(field, field) + 1)
        if not least < cosine <= most:
            continue
        for width in widths:
            wider = cv2.copyMakeBorder(flow, *(REACH_PX,) * 4, cv2.BORDER_REPLICATE)
            window = cv2.remap(canvas, _WINDOW_PIXELS + wider, None, cv2.INTER_LINEAR)
            flow += _voted_flow(window, field, _VOTES[width], 0)
        bent = cv2.remap(canvas, _PIXELS + flow, None, cv2.INTER_LINEAR)
    levels = cv2.remap(levels, _PIXELS + flow, None, cv2.INTER_NEAREST)
    ends = segments.reshape(-1, 2)
    columns, rows = (ends - origin).clip(0, FIELD_PX - 1).astype(int).T
    suspicion = cv2.remap(suspicion, _PIXELS + flow, None, cv2.INTER_LINEAR)
    segments = (ends - flow[rows, columns]).reshape(-1, 4)
    return Aligned(bent, levels > 0, levels > 1, suspicion, segments)


def _voted_flow(window: Array, field: Array, votes: Array, origin: Array | float) -> Array:
    """For each pixel of the field, the (x, y) step to its place in the window, plus `origin`."""
    tally = votes @ _block_correlations(window, field)
    best = tally.max(axis=1, keepdims=True)
    shares = np.exp(np.maximum((tally - best) / (VOTE_SOFTNESS * np.maximum(best, 1e-3)), -30))
    shifts = shares @ _SHIFTS / shares.sum(axis=1, keepdims=True) + origin
    return cv2.resize(shifts.reshape(BLOCKS, BLOCKS, 2), (FIELD_PX, FIELD_PX))


def _block_correlations(window: Array, field: Array) -> Array:
    """A row for each block of the field, a column for each of _SHIFTS.

    Only the sideways shifts are copied out. In that copy a block at any height is one run of
    memory, so BLAS reads the vertical shifts in place.
    """
    row, pixel, value = window.strides
    width = 2 * BLOCK_PX
    strips = as_strided(
        window, (BLOCKS, _SPAN, len(window), width), (BLOCK_PX * pixel, pixel, row, value)
    ).copy()
    strip, sideways, row, value = strips.strides
    shifted = as_strided(
        strips,
        (BLOCKS, BLOCKS, _SPAN, _SPAN, BLOCK_PX * width),
        (BLOCK_PX * row, strip, row, sideways, value),
    )
    blocks = field.reshape(BLOCKS, BLOCK_PX, BLOCKS, width).transpose(0, 2, 1, 3)
    return (shifted @ blocks.reshape(BLOCKS, BLOCKS, 1, -1, 1)).reshape(BLOCKS**2, -1)
