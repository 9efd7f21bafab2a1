"""A probe in every rigid pose that the search tries."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.biometrics.arrays import Array, halved
from appliance.biometrics.reading.ridges import FIELD_PX, line_image, turned
from appliance.biometrics.reading.segments import cut_up
from appliance.biometrics.template import Template

TURNS_DEG = (-10.0, -5.0, 0.0, 5.0, 10.0)
MAX_STEPS = 3
STEP_PX = 2
MAX_MOVE_PX = 7.0
MOVE_COST = 0.003
PAD_PX = 12
PIECE_PX = 2
REDUCED_PX = FIELD_PX // STEP_PX

_CANVAS = (FIELD_PX + 2 * PAD_PX,) * 2
_TURNINGS = [
    cv2.getRotationMatrix2D(((FIELD_PX - 1) / 2,) * 2, turn_deg, 1) + np.array([0, 0, PAD_PX])
    for turn_deg in TURNS_DEG
]
_STEPS = np.arange(-MAX_STEPS, MAX_STEPS + 1) * STEP_PX
_GRID = np.array([(turn, x, y) for turn in range(len(TURNS_DEG)) for y in _STEPS for x in _STEPS])
# How far each pose moves the field, squared. A degree's turn moves its pixels by about 0.35.
_MOVES_PX2 = (0.35 * np.take(TURNS_DEG, _GRID[:, 0])) ** 2 + (_GRID[:, 1:] ** 2).sum(axis=1)
_TRIED = _MOVES_PX2 <= MAX_MOVE_PX**2
POSES = _GRID[_TRIED]
"""Rows of (index into TURNS_DEG, shift right, shift down)."""
PLAUSIBILITY = (1 - MOVE_COST * _MOVES_PX2[_TRIED]).astype(np.float32)
"""A hand's own crops nearly coincide, while a stranger's best pose lies anywhere."""


class Turned(NamedTuple):
    """On a canvas padded by PAD_PX."""

    field: Array
    levels: Array
    """1 on skin and 2 on bold skin."""
    suspicion: Array
    segments: Array


class PosedProbe:
    def __init__(self, probe: Template) -> None:
        self.template = probe
        self._field = probe.field.astype(np.float32)
        self._turned: dict[int, Turned] = {}

    def at_turn(self, turn: int) -> Turned:
        if turn not in self._turned:
            matrix, probe = _TURNINGS[turn], self.template
            levels = probe.mask.astype(np.uint8) + probe.bold
            ends = line_pieces(probe).reshape(-1, 2) @ matrix[:, :2].T + matrix[:, 2]
            self._turned[turn] = Turned(
                cv2.warpAffine(turned(self._field, TURNS_DEG[turn]), matrix, _CANVAS),
                cv2.warpAffine(levels, matrix, _CANVAS, flags=cv2.INTER_NEAREST),
                cv2.warpAffine(probe.seen.suspicion, matrix, _CANVAS),
                ends.reshape(-1, 4).astype(np.float32),
            )
        return self._turned[turn]

    def reduced_images(self) -> Array:
        """The line image at half its size: one flat row for each of POSES."""
        first = PAD_PX // STEP_PX - MAX_STEPS
        searched = slice(first, first + REDUCED_PX + 2 * MAX_STEPS)
        lines = line_image(self._field)
        small = np.stack([halved(cv2.warpAffine(lines, one, _CANVAS)) for one in _TURNINGS])
        windows = sliding_window_view(small[:, searched, searched], (REDUCED_PX,) * 2, axis=(1, 2))
        return windows[_TRIED.reshape(windows.shape[:3])].reshape(len(POSES), -1)


def line_pieces(template: Template) -> Array:
    """Two shots of a vein break into segments at different places; short pieces pair off anyway."""
    return cut_up(template.segments.astype(np.float32), PIECE_PX)
