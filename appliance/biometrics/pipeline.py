"""From a frame to a template."""

from dataclasses import replace

from appliance.biometrics.arrays import Array, Trace, halved
from appliance.biometrics.finding.normalize import normalize
from appliance.biometrics.reading.line_map import line_map
from appliance.biometrics.reading.quality import AT_ENROLMENT, AT_THE_DOOR, Limits, check_quality
from appliance.biometrics.reading.relief import Relief
from appliance.biometrics.reading.ridges import (
    bold_places,
    field_picture,
    line_depth,
    line_responses,
    ridge_field,
)
from appliance.biometrics.reading.skin import find_skin
from appliance.biometrics.retry import Retry
from appliance.biometrics.template import Template


def scan(frame: Array, *, enrolling: bool = False, trace: Trace | None = None) -> Template | Retry:
    """The door's reading of a grey frame (0 to 255), with its quality gate."""
    return _read(frame, AT_ENROLMENT if enrolling else AT_THE_DOOR, trace)


def extract(frame: Array, trace: Trace | None = None) -> Template | Retry:
    """The same with no gate, for measuring: only a frame with no hand is a retry."""
    return _read(frame, None, trace)


def _read(frame: Array, limits: Limits | None, trace: Trace | None) -> Template | Retry:
    crop = normalize(frame)
    if isinstance(crop, Retry):
        return crop
    skin = find_skin(crop)
    relief = Relief(crop.pixels, skin.bare)
    if trace:
        trace("back of the hand", crop.pixels)
        trace("bare skin", skin.bare)
        trace("without shading", relief.detail.clip(-0.03, 0.03))
    if limits and (retry := check_quality(crop, skin, relief, limits)):
        return retry
    responses, weight = line_responses(relief), halved(relief.weight)
    field, mask = ridge_field(responses, weight), weight > 0.5
    if trace:
        trace("ridge field", field_picture(field))
    segments = line_map(responses, weight > 0.9, trace)
    template = Template.quantised(field, mask, bold_places(relief, skin, mask), segments, crop.pose)
    return replace(template, line_depth=line_depth(relief, mask))
