"""The outline of a hand in one shot: polygons in millimetres, whose union is the hand."""

from dataclasses import dataclass

import numpy as np

from appliance.biometrics.pose import Pose
from hw_sim.hands.anatomy import Anatomy
from hw_sim.hands.curves import heading, round_corners

# Long enough to leave the frame however small the hand is shown.
ARM_LENGTH_MM = 900.0


@dataclass(frozen=True)
class Posture:
    wrist_bend_deg: float = 0.0
    knuckle_gap_mm: float = 5.5
    """How deep a fist's outline dips between two knuckles."""
    finger_angles_deg: tuple[float, ...] = (-27.0, -11.0, 1.0, 14.0)
    thumb_angle_deg: float = 41.0


def outline(
    anatomy: Anatomy, pose: Pose, posture: Posture, rng: np.random.Generator
) -> list[np.ndarray]:
    """The arm comes first. An open hand's back, thumb and four fingers follow."""
    arm = _arm(anatomy.wrist_half_width_mm, heading(rng.normal(180 + posture.wrist_bend_deg, 3)))
    if pose is Pose.FIST:
        return [arm, _fist(anatomy, posture.knuckle_gap_mm, rng)]
    angles_deg = np.multiply(posture.finger_angles_deg, rng.uniform(0.85, 1.15))
    angles_deg += rng.normal(0, 1.3, 4)
    fingers = zip(
        anatomy.knuckles_mm,
        angles_deg,
        anatomy.finger_lengths_mm,
        anatomy.finger_widths_mm,
        strict=True,
    )
    thumb_deg = rng.normal(posture.thumb_angle_deg, 3)
    thumb = finger(np.array([46.0, 38.0]), thumb_deg, 62, anatomy.finger_widths_mm[3] + 3)
    return [arm, _open_back(anatomy), thumb, *(finger(*each) for each in fingers)]


def _arm(half_width_mm: float, direction: np.ndarray) -> np.ndarray:
    along = np.array([-12, 0, 20, 70, 150, ARM_LENGTH_MM])
    return _limb(np.zeros(2), direction, along, half_width_mm + np.array([-2, 0, 0, 4, 10, 12]))


def finger(base: np.ndarray, angle_deg: float, length_mm: float, width_mm: float) -> np.ndarray:
    along = length_mm * np.array([-0.1, 0.1, 0.3, 0.48, 0.64, 0.78, 0.93, 1.0])
    half_widths = width_mm / 2 * np.array([1.0, 1.15, 0.98, 1.04, 0.88, 0.9, 0.8, 0.45])
    return _limb(base, heading(angle_deg), along, half_widths)


def _limb(
    base: np.ndarray, direction: np.ndarray, along: np.ndarray, half_widths: np.ndarray
) -> np.ndarray:
    spine = base + np.outer(along, direction)
    across = np.outer(half_widths, [direction[1], -direction[0]])
    return round_corners(np.vstack([spine + across, (spine - across)[::-1]]))


def _fist(anatomy: Anatomy, gap_mm: float, rng: np.random.Generator) -> np.ndarray:
    wrist, knuckles = anatomy.wrist_half_width_mm, anatomy.knuckles_mm
    crests = knuckles + np.array([0, 10])
    edge = []
    for crest, following in zip(crests, [*crests[1:], None], strict=True):
        edge += [crest - [3, 0], crest + np.array([3, 0])]
        if following is not None:
            edge.append((crest + following) / 2 - [0, gap_mm])
    bulge = rng.normal(0, 0.8, 2)
    little_side = [[-wrist + 3, -30], [-wrist, -5], [-37 + bulge[0], 25], [-41, 55]]
    thumb_side = [[45, 62], [40 + bulge[1], 32], [wrist, -5], [wrist - 3, -30]]
    corners = [knuckles[0] + [-11, 3]], [knuckles[3] + [13, 4]]
    return round_corners(np.vstack([little_side, corners[0], edge, corners[1], thumb_side]))


def _open_back(anatomy: Anatomy) -> np.ndarray:
    wrist, knuckles = anatomy.wrist_half_width_mm, anatomy.knuckles_mm
    little_side = np.array([[-wrist + 3, -25], [-wrist, -5], [-39, 18], [-40, 50]])
    webs = knuckles + np.array([[-10, 8], [-2, 19], [0, 19], [10, 16]])
    thumb_side = np.array(
        [[41, 72], [44, 59], [57, 58], [62, 42], [44, 13], [wrist, -5], [wrist - 3, -25]]
    )
    return round_corners(np.vstack([little_side, webs, thumb_side]))
