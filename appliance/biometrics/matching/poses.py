"""A probe in every rigid pose that the search tries."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.biometrics.arrays import Array, halved
from appliance.biometrics.reading.ridges import FIELD_PX, turned
from appliance.biometrics.template import Template

TURNS_DEG = (-10.0, -5.0, 0.0, 5.0, 10.0)
MAX_STEPS = 3
STEP_PX = 2
PAD_PX = 12
REDUCED_PX = FIELD_PX // STEP_PX

_STEPS = np.arange(-MAX_STEPS, MAX_STEPS + 1) * STEP_PX
POSES = np.array([(turn, x, y) for turn in range(len(TURNS_DEG)) for y in _STEPS for x in _STEPS])
"""Rows of (index into TURNS_DEG, shift right, shift down)."""


class PosedProbe:
    """The probe's field, mask and segments at each turn, on a canvas padded by PAD_PX.

    A mask holds 1 on skin and 2 on bold skin.
    """

    def __init__(self, probe: Template) -> None:
        field, mask = probe.field.astype(np.float32), probe.mask.astype(np.uint8) + probe.bold
        size = (FIELD_PX + 2 * PAD_PX,) * 2
        self.chance, self.pose, self.line_depth = probe.chance, probe.pose, probe.line_depth
        self.fields, self.masks, self.segments = [], [], []
        for turn_deg in TURNS_DEG:
            matrix = cv2.getRotationMatrix2D(((FIELD_PX - 1) / 2,) * 2, turn_deg, 1)
            matrix[:, 2] += PAD_PX
            self.fields.append(cv2.warpAffine(turned(field, turn_deg), matrix, size))
            self.masks.append(cv2.warpAffine(mask, matrix, size, flags=cv2.INTER_NEAREST))
            ends = probe.segments.reshape(-1, 2) @ matrix[:, :2].T + matrix[:, 2]
            self.segments.append(ends.reshape(-1, 4).astype(np.float32))

    def reduced_fields(self) -> Array:
        """One flat row for each of POSES."""
        first = PAD_PX // STEP_PX - MAX_STEPS
        searched = slice(first, first + REDUCED_PX + 2 * MAX_STEPS)
        small = np.stack([halved(field)[searched, searched] for field in self.fields])
        rows = small.reshape(len(small), small.shape[1], -1)
        windows = sliding_window_view(rows, (REDUCED_PX, 2 * REDUCED_PX), axis=(1, 2))[:, :, ::2]
        return windows.reshape(len(POSES), -1)
