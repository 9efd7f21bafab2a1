"""From a frame to a template."""

from dataclasses import dataclass, replace

from appliance.biometrics.arrays import Array, Trace, halved, typical
from appliance.biometrics.finding.normalize import Crop, normalize
from appliance.biometrics.fitted import fitted
from appliance.biometrics.reading.hair import without_hair
from appliance.biometrics.reading.quality import (
    LIKELY,
    WORTH_COMPARING,
    Signs,
    assess,
    measure,
    worth_enrolling,
)
from appliance.biometrics.reading.relief import Relief
from appliance.biometrics.reading.ridges import (
    bold_places,
    field_picture,
    line_responses,
    ridge_field,
)
from appliance.biometrics.reading.skin import Skin, find_skin
from appliance.biometrics.reading.weave import MAX_PERIODICITY, periodicity
from appliance.biometrics.retry import Hint, Retry
from appliance.biometrics.template import Seen, Template

# A hand is nearer the lights than what lies behind it. A patch of a photograph is not.
MAX_BACKGROUND = 0.65


@dataclass(frozen=True)
class Reading:
    template: Template
    signs: Signs
    periodicity: float
    crop: Crop
    skin: Skin


def scan(frame: Array, *, enrolling: bool = False, trace: Trace | None = None) -> Template | Retry:
    """The door's reading of a grey frame (0 to 255), with its quality gate."""
    reading = read(frame, trace)
    return reading if isinstance(reading, Retry) else gate(reading, enrolling=enrolling)


def extract(frame: Array, trace: Trace | None = None) -> Template | Retry:
    """The same with no gate, for measuring: only a frame with no hand is a retry."""
    reading = read(frame, trace)
    return reading if isinstance(reading, Retry) else reading.template


def gate(reading: Reading, *, enrolling: bool) -> Template | Retry:
    chance, hint, badly_placed = assess(reading.signs, reading.crop, reading.skin)
    if reading.periodicity > MAX_PERIODICITY:
        return Retry(hint if badly_placed else Hint.NOT_VEINS, reading.periodicity)
    if enrolling and not reading.crop.confirmed:
        return Retry(hint if badly_placed else Hint.NO_HAND, chance)
    if chance < WORTH_COMPARING or (
        enrolling and not worth_enrolling(reading.signs, fitted("quality"))
    ):
        return Retry(hint, chance)
    advice = None
    if badly_placed or chance < LIKELY:
        advice = hint
    elif reading.crop.fingers_together:
        advice = Hint.SPREAD_FINGERS
    elif not reading.crop.confirmed:
        advice = Hint.NO_HAND
    return replace(reading.template, seen=reading.template.seen._replace(advice=advice))


def read(frame: Array, trace: Trace | None = None) -> Reading | Retry:
    crop = normalize(frame)
    if isinstance(crop, Retry):
        return crop
    skin = find_skin(crop)
    if (background := _background_share(crop, skin)) > MAX_BACKGROUND:
        return Retry(Hint.NO_HAND, background)
    relief = Relief(without_hair(crop, skin.bare), skin.bare)
    weight = halved(relief.weight)
    field, mask = ridge_field(line_responses(relief), weight), weight > 0.5
    if trace:
        trace("back of the hand", crop.pixels)
        trace("bare skin", skin.bare)
        trace("without shading", relief.detail.clip(-0.03, 0.03))
        trace("ridge field", field_picture(field))
    template = Template.quantised(field, mask, bold_places(relief, mask), crop.pose, trace)
    signs = measure(crop, skin, relief)
    seen = Seen(skin.suspicion, (signs.contrast, signs.contrast_to_noise, signs.sharpness))
    return Reading(replace(template, seen=seen), signs, periodicity(relief), crop, skin)


def _background_share(crop: Crop, skin: Skin) -> float:
    """The brightness beside the hand, over the hand's own."""
    return typical(crop.pixels, crop.in_view & ~skin.hand) / typical(crop.pixels, skin.hand)
