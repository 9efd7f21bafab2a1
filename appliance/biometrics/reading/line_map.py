"""The door's line edge map: a ridge field's lines, binarized, thinned and made straight."""

import numpy as np

from appliance.biometrics.arrays import Array, Mask, Trace, typical
from appliance.biometrics.reading.ridges import line_image
from appliance.biometrics.reading.segments import lengths, trace_segments
from appliance.biometrics.reading.skeleton import remove_specks, thin

MAX_SEGMENTS = 128
VEIN_SHARE = 0.3
MIN_ISLAND_PX = 4


def line_map(field: Array, mask: Mask, trace: Trace | None = None) -> Array:
    """The longest segments, in field pixels. The field is even, so one threshold serves it all."""
    lines = line_image(field)
    binary = remove_specks((lines > typical(lines, mask, 1 - VEIN_SHARE)) & mask, MIN_ISLAND_PX)
    skeleton = thin(binary)
    segments = trace_segments(skeleton, tolerance_px=1.0, min_length_px=1.0)
    if trace:
        trace("binarized lines", binary)
        trace("skeleton", skeleton)
    return segments[np.argsort(-lengths(segments), kind="stable")[:MAX_SEGMENTS]]
