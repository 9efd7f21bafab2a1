"""A square over the back of a hand, in an image's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import Array


@dataclass(frozen=True)
class Square:
    centre: Array
    forward: Array
    """The unit vector from the wrist to the knuckles."""
    side_px: float

    @property
    def axes(self) -> Array:
        """Its rightward and its forward side, as columns."""
        return np.column_stack([across(self.forward), self.forward]) * self.side_px

    @property
    def corners(self) -> Array:
        return self.centre + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2 @ self.axes.T

    def distance(self, other: "Square") -> float:
        """Between their corners on average, in sides."""
        return float(np.hypot(*(self.corners - other.corners).T).mean() / other.side_px)

    def magnified(self, factor: float) -> "Square":
        """The same square on the image enlarged by this factor."""
        return Square((self.centre + 0.5) * factor - 0.5, self.forward, self.side_px * factor)

    def moved(self, shift: Array, heading: Array, growth: float) -> "Square":
        """The shift, in sides, and the heading are (rightward, forward) of this square."""
        axes = self.axes
        return Square(self.centre + axes @ shift, unit(axes @ heading), self.side_px * growth)

    def cut(self, image: Array, size_px: int, border: int = cv2.BORDER_CONSTANT) -> Array:
        """What it covers, with the knuckles at the bottom."""
        steps = self.axes / size_px
        matrix = np.column_stack([steps, self.centre - steps.sum(axis=1) * (size_px - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (size_px, size_px), flags=flags, borderMode=border)


def across(forward: Array) -> Array:
    """A crop's rightward direction, given its downward one."""
    return np.array([forward[1], -forward[0]])


def unit(vector: Array) -> Array:
    return vector / max(float(np.hypot(*vector)), 1e-6)
