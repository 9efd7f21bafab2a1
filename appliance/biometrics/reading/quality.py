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

# Beyond these, more pixels and more light no longer help.
AMPLE_SIDE_PX = 64
AMPLE_LEVEL = 100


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
        (np.count_nonzero(skin.bare) + 1) / unclipped_px,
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
    return expit(model["log_odds"] - _costs(signs, model).sum(axis=-1))


def _costs(signs: ArrayLike, model: Model) -> Array:
    return shortfalls(signs, model["usual"]) * model["costs"]


def assess(signs: Signs, crop: Crop, skin: Skin) -> Assessment:
    model = fitted("quality")
    costs, lacking = Signs(*_costs(signs, model)), Signs(*shortfalls(signs, model["usual"]))
    # Veins fade in a small, dark or blurred picture, and then that is what needs mending.
    _, why_faint = max(
        (lacking.size, Hint.CLOSER),
        (lacking.light, Hint.TOO_DARK),
        (lacking.sharpness, Hint.HOLD_STILL),
        (math.log(2), Hint.FAINT_VEINS),
    )
    cost, hint = max(
        (costs.in_view, way_into_view(crop)),
        (costs.uncovered, what_to_uncover(skin)),
        (costs.unclipped, Hint.TOO_BRIGHT),
        (sum(costs[Signs._fields.index("size") :]), why_faint),
    )
    mendable = cost > math.log(2) and hint not in (Hint.FAINT_VEINS, Hint.HOLD_STILL)
    return Assessment(float(chance_of_match(signs, model)), hint, mendable)


def way_into_view(crop: Crop) -> Hint:
    """Left and right are the person's, who sees the crop the other way up."""
    rows, columns = np.nonzero(~crop.in_view[::4, ::4])
    if not len(rows):
        return Hint.FARTHER_AWAY
    right, forward = (4 * places.mean() / CROP_PX - 0.5 for places in (columns, rows))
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
