"""Find a hand among other things, and know that it is one.

One network proposes places in the whole frame. A second looks at each, turned and scaled as a hand
would lie there: it says whether a hand does, in which shape, and how to correct the square.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from scipy.special import softmax

from appliance.biometrics.arrays import Array
from appliance.biometrics.finding.pyramid import Pyramid
from appliance.biometrics.finding.square import Square, unit
from appliance.biometrics.network import run_network

FRAME_PX = 96
CELL_PX = 8
USUAL_SIDE_PX = 32
WINDOW_PX = 64
WINDOW_SIDES = 2.1
WINDOW_AHEAD = 0.2  # In sides, to take in an open hand's fingers.

VIEWS = (1.0, 0.5)
"""Shares of the frame's side. A small hand shows better in a closer view of the middle."""
PLACES_TRIED = 3
MAX_LOOKS = 3
SETTLED = 0.15
"""A correction, in sides and radians, small enough for the look before it to be trusted."""
MIN_BELIEF = 0.5
SURE_BELIEF = 0.99


class Shape(IntEnum):
    NO_HAND = 0
    FIST = 1
    SPREAD = 2
    FINGERS_TOGETHER = 3


@dataclass(frozen=True)
class Sighting:
    square: Square
    shape: Shape
    """The likeliest, if it is a hand."""
    belief: float
    """That it is a hand, 0 to 1."""


def locate(pyramid: Pyramid, height: int, width: int) -> Sighting:
    """The first proposal that is surely a hand, or else the one most like it."""
    middle, sightings = (np.array([width, height]) - 1) / 2, []
    views = (Square(middle, np.array([0.0, 1.0]), share * max(height, width)) for share in VIEWS)
    for square in (one for view in views for one in _proposals(pyramid, view)):
        sightings.append(_follow(pyramid, square))
        if sightings[-1].belief >= SURE_BELIEF:
            break
    return max(sightings, key=lambda sighting: sighting.belief)


def standardised(view: Array) -> Array:
    """A network's input, which the light's level does not change."""
    root = np.sqrt(np.maximum(view, 0))
    return ((root - root.mean()) / (root.std() + 0.1))[None]


def _proposals(pyramid: Pyramid, view: Square) -> Iterator[Square]:
    cells = run_network("proposer", standardised(pyramid.cut(view, FRAME_PX)))
    places: list[Square] = []
    for cell in np.argsort(-cells[0], axis=None).tolist():
        row, column = divmod(cell, cells.shape[2])
        _, x, y, log_side, *heading = cells[:, row, column].tolist()
        side_px = USUAL_SIDE_PX * np.exp(np.clip(log_side, -2, 2))
        centre_px = (np.array([column, row]) + 0.5) * CELL_PX + np.array([x, y]) * side_px
        square = view.moved(centre_px / FRAME_PX - 0.5, np.array(heading), side_px / FRAME_PX)
        if all(np.hypot(*(square.centre - one.centre)) > one.side_px / 3 for one in places):
            yield square
            places.append(square)
        if len(places) == PLACES_TRIED:
            break
    # The direction is what a proposal gets wrong most.
    for heading in ([0, -1], [1, 0], [-1, 0]):
        yield replace(places[0], forward=unit(places[0].axes @ heading))


def _follow(pyramid: Pyramid, square: Square) -> Sighting:
    for _ in range(MAX_LOOKS):
        window = square.moved(np.array([0, WINDOW_AHEAD]), np.array([0, 1]), WINDOW_SIDES)
        answer = run_network("judge", standardised(pyramid.cut(window, WINDOW_PX)))
        beliefs, correction = softmax(answer[: len(Shape)]), answer[len(Shape) :].clip(-1, 1)
        x, y, log_growth, turn = correction.tolist()
        heading = np.array([np.sin(turn), np.cos(turn)])
        square = square.moved(np.array([x, y]), heading, np.exp(log_growth))
        if settled := np.abs(correction).max() < SETTLED:
            break
    return Sighting(square, Shape(1 + beliefs[1:].argmax()), float(settled * (1 - beliefs[0])))
