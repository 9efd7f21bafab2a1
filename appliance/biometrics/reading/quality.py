"""How likely a crop is to match its owner's template, and what to do about a poor one."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from appliance.biometrics.arrays import Array, typical
from appliance.biometrics.finding.normalize import CROP_PX, Crop
from appliance.biometrics.fitted import Model, fitted
from appliance.biometrics.reading.relief import Relief
from appliance.biometrics.reading.skin import Skin
from appliance.biometrics.retry import Hint

# Chances that a crop matches its owner's template.
WORTH_COMPARING = 0.03
LIKELY = 0.65
# Beyond these, more pixels and more light no longer help.
AMPLE_SIDE_PX = 64
AMPLE_LEVEL = 100
# With its veins gone a fist can still match by its tendons and knuckles, which must not admit it.
# The smoothest and the faintest real hands have about one and a half times these.
MIN_SHARPNESS = 0.025
MIN_CONTRAST = 0.002
PLAIN_FAULTS = {
    Hint.TOO_BRIGHT: ("unclipped", 0.1),
    Hint.TOO_DARK: ("light", 0.15),
    Hint.CLOSER: ("size", 0.7),
}
"""Below these the other signs mislead, so the advice names the fault itself. It refuses nothing."""
_HALVING = math.log(2)


class Signs(NamedTuple):
    """Logarithms, each higher for a better crop."""

    in_view: float
    uncovered: float
    unclipped: float
    size: float
    light: float
    contrast: float
    """The median depth of vein-sized detail."""
    contrast_to_noise: float
    sharpness: float
    """The power of waves as narrow as a vein, over that of wide ones."""


_FIRST_OF_CLARITY = Signs._fields.index("size")


class Assessment(NamedTuple):
    chance: float
    """That the crop matches its owner's template."""
    hint: Hint
    """The remedy for whatever lowers that chance most."""
    badly_placed: bool
    """Placing the hand better would at least double the odds. Faint, soft veins may be its own."""


def measure(crop: Crop, skin: Skin, relief: Relief) -> Signs:
    hand_px = np.count_nonzero(skin.hand) + 1
    unclipped_px = hand_px - np.count_nonzero(skin.clipped)
    contrast = np.sqrt(typical(relief.detail**2, relief.inner))
    noise = relief.height - cv2.GaussianBlur(relief.height, (5, 5), 0.8)
    shares = (
        crop.in_view.mean(),
        (np.count_nonzero(skin.bare | skin.clipped) + 1) / hand_px,
        unclipped_px / hand_px,
        min(crop.square.side_px / AMPLE_SIDE_PX, 1),
        min(typical(crop.pixels, skin.hand) / AMPLE_LEVEL, 1),
        contrast,
        contrast / np.sqrt(typical(noise**2, relief.inner)),
        relief.ring_power[6:9].mean() / relief.ring_power[2:5].mean(),
    )
    return Signs(*np.log(np.maximum(shares, 1e-4)).tolist())


def shortfalls(signs: ArrayLike, usual: ArrayLike) -> Array:
    """How far each sign lies below a usual hand's. No excess in one makes up for another."""
    return np.maximum(np.subtract(usual, signs), 0)


def chance_of_match(signs: ArrayLike, model: Model) -> Array:
    """0 for a crop that it would be unsafe to compare."""
    named = Signs(*np.transpose(signs))
    safe = (named.sharpness >= math.log(MIN_SHARPNESS)) & (named.contrast >= math.log(MIN_CONTRAST))
    return safe * expit(model["log_odds"] - _costs(signs, model).sum(axis=-1))


def worth_enrolling(signs: ArrayLike, model: Model) -> Array:
    """A badly placed shot troubles its owner at every visit. Faint veins are theirs to keep."""
    if_clear = expit(model["log_odds"] - _costs(signs, model)[..., :_FIRST_OF_CLARITY].sum(axis=-1))
    return (if_clear >= LIKELY) & (chance_of_match(signs, model) >= WORTH_COMPARING)


def _costs(signs: ArrayLike, model: Model) -> Array:
    return shortfalls(signs, model["usual"]) * model["costs"]


def assess(signs: Signs, crop: Crop, skin: Skin) -> Assessment:
    model = fitted("quality")
    chance = float(chance_of_match(signs, model))
    for hint, (sign, least) in PLAIN_FAULTS.items():
        if getattr(signs, sign) < math.log(least):
            return Assessment(chance, hint, badly_placed=True)
    costs, lacking = Signs(*_costs(signs, model)), Signs(*shortfalls(signs, model["usual"]))
    # Veins fade in a small, dark or blurred picture, and then that is what needs mending.
    _, why_faint = max(
        (lacking.size, Hint.CLOSER),
        (lacking.light, Hint.TOO_DARK),
        (lacking.sharpness - lacking.contrast, Hint.HOLD_STILL),
        (_HALVING, Hint.FAINT_VEINS),
    )
    cost, hint = max(
        # The network may take a cut edge for the hand's own, and so see too much of it in view.
        (max(costs.in_view, len(crop.cut_off) > 0), way_into_view(crop)),
        (costs.uncovered, what_to_uncover(skin)),
        (costs.unclipped, Hint.TOO_BRIGHT),
        (sum(costs[_FIRST_OF_CLARITY:]), why_faint),
    )
    its_own = hint in (Hint.FAINT_VEINS, Hint.HOLD_STILL)
    return Assessment(chance, hint, badly_placed=bool(cost > _HALVING and not its_own))


def way_into_view(crop: Crop) -> Hint:
    """Left and right are the person's, who sees the crop the other way up."""
    unseen = (np.argwhere(~crop.in_view[2::4, 2::4])[:, ::-1] + 0.5) * 4 / CROP_PX - 0.5
    places = crop.cut_off if len(crop.cut_off) > len(unseen) else unseen
    right, forward = places.sum(axis=0) / max(len(places), 1)
    if max(abs(right), abs(forward)) < 0.1:
        return Hint.FARTHER_AWAY
    if min(abs(right), abs(forward)) > 0.7 * max(abs(right), abs(forward)):
        return Hint.CENTRE
    if abs(right) > abs(forward):
        return Hint.MOVE_RIGHT if right > 0 else Hint.MOVE_LEFT
    return Hint.DRAW_BACK if forward > 0 else Hint.FURTHER_IN


def what_to_uncover(skin: Skin) -> Hint:
    """A sleeve hides the wrist's end and spares the knuckles'. A glove or stripes spare nothing."""
    wrist, *_, knuckles = (
        np.count_nonzero(bare) / (np.count_nonzero(hand) + 1)
        for bare, hand in zip(np.split(skin.bare, 4), np.split(skin.hand, 4), strict=True)
    )
    if wrist < knuckles / 3:
        return Hint.PULL_BACK_SLEEVE
    return Hint.UNCOVER if max(wrist, knuckles) > 0.2 else Hint.NOT_VEINS
