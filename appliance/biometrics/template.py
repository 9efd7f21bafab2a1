"""What is kept of a hand: no intensities, only its ridge field, masks and line segments."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from appliance.biometrics.arrays import Array, Mask, Trace
from appliance.biometrics.pose import Pose
from appliance.biometrics.reading.chance import chance_likeness
from appliance.biometrics.reading.line_map import line_map
from appliance.biometrics.reading.ridges import FIELD_PX
from appliance.biometrics.retry import Hint
from appliance.errors import VeingateError

FORMAT_STEPS: list[Callable[[bytes], bytes]] = []
"""Each brings a stored template to the next format as it is read, so that nobody enrols again."""
FORMAT_VERSION = len(FORMAT_STEPS) + 1
_MAGIC = b"VGT"
_HEADER = struct.Struct("<3sBBBf")  # magic, version, pose, number of segments, chance
_POSES = (Pose.FIST, Pose.OPEN)
_FIELD_BYTES = FIELD_PX * FIELD_PX * 2
_MASK_BYTES = 2 * FIELD_PX * FIELD_PX // 8
_CHANCE_RANGE = (0.875, 16.0)  # The floor keeps an odd field from gaining by it.
_TYPICAL_STEPS = 24  # A field's root mean square in stored units; peaks reach about five times it.


class TemplateError(VeingateError):
    """Stored bytes are not a template that this version can read."""


class NewerTemplateError(TemplateError):
    """A newer release made it. Nothing is wrong with it."""


class Seen(NamedTuple):
    """What only a probe needs, and is not stored."""

    suspicion: Array = np.zeros((FIELD_PX, FIELD_PX), np.float32)
    """The log odds that something lies on the skin."""
    clarity: tuple[float, float, float] = (-4.6, 0.5, -2.2)
    """The last three of `quality.Signs`. The default is a middling picture's."""
    advice: Hint | None = None
    """What may keep its owner from matching."""


_NOTHING_SEEN = Seen()


@dataclass(frozen=True)
class Template:
    field: Array
    """int8, FIELD_PX × FIELD_PX × 2."""
    mask: Mask
    bold: Mask
    segments: Array
    """uint8 rows of x0, y0, x1, y1 in field pixels."""
    pose: Pose
    chance: float
    """See `chance_likeness`."""
    seen: Seen = _NOTHING_SEEN

    @classmethod
    def quantised(
        cls, field: Array, mask: Mask, bold: Mask, pose: Pose, trace: Trace | None = None
    ) -> "Template":
        typical = np.sqrt((field**2).sum() / (2 * np.count_nonzero(mask) + 1)) + 1e-9
        steps = np.rint(field * (_TYPICAL_STEPS / typical)).clip(-127, 127).astype(np.float32)
        chance = float(np.clip(chance_likeness(steps, mask), *_CHANCE_RANGE))
        segments = line_map(steps, mask, trace)
        return cls(steps.astype(np.int8), mask, bold, segments.astype(np.uint8), pose, chance)

    def redrawn(self) -> "Template":
        """With today's line edge map, whichever release stored it."""
        segments = line_map(self.field.astype(np.float32), self.mask)
        return replace(self, segments=segments.astype(np.uint8))

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(
            _MAGIC, FORMAT_VERSION, _POSES.index(self.pose), len(self.segments), self.chance
        )
        parts = (self.field, np.packbits([self.mask, self.bold]), self.segments)
        return header + b"".join(part.tobytes() for part in parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        data = _in_present_format(data)
        _, _, pose, count, chance = _HEADER.unpack_from(data)
        body = np.frombuffer(data, np.uint8, offset=_HEADER.size)
        segments = body[_FIELD_BYTES + _MASK_BYTES :]
        whole = len(body) == _FIELD_BYTES + _MASK_BYTES + 4 * count
        in_range = pose < len(_POSES) and _CHANCE_RANGE[0] <= chance <= _CHANCE_RANGE[1]
        if not whole or not in_range or segments.max(initial=0) >= FIELD_PX:
            raise TemplateError("the template is damaged: enrol the hand again")
        bits = np.unpackbits(body[_FIELD_BYTES : _FIELD_BYTES + _MASK_BYTES])
        mask, bold = bits.view(bool).reshape(2, FIELD_PX, FIELD_PX)
        return cls(
            field=body[:_FIELD_BYTES].view(np.int8).reshape(FIELD_PX, FIELD_PX, 2),
            mask=mask,
            bold=bold,
            segments=segments.reshape(count, 4),
            pose=_POSES[pose],
            chance=chance,
        )


def _in_present_format(data: bytes) -> bytes:
    if len(data) < _HEADER.size or not data.startswith(_MAGIC) or not data[len(_MAGIC)]:
        raise TemplateError("not a hand template")
    version = data[len(_MAGIC)]
    if version > FORMAT_VERSION:
        raise NewerTemplateError(f"the template has format {version}: upgrade veingate to read it")
    for step in FORMAT_STEPS[version - 1 :]:
        data = step(data)
    return data
