"""Photograph a synthetic hand. The same arguments always give the same picture."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from appliance.biometrics.pose import Pose
from hw_sim.hands.anatomy import SIDES, Anatomy, anatomy_of
from hw_sim.hands.canvas import Canvas
from hw_sim.hands.outline import Posture, outline
from hw_sim.hands.shading import shade


class Condition(StrEnum):
    """What the hand did just before the shot, as in Yüksel's thesis."""

    NORMAL = "normal"
    BAG = "bag"
    EXERCISE = "exercise"
    ICE = "ice"


@dataclass(frozen=True)
class SyntheticHand:
    image: np.ndarray
    mask: np.ndarray
    veins: np.ndarray


@dataclass(frozen=True)
class _Look:
    """How one pose appears in a 640×480 frame, after the two sets of real hands."""

    px_per_mm: float
    axes: tuple[tuple[int, int], tuple[int, int]]
    """Turns a right hand so that its wrist meets the frame's edge."""
    centre_mm: tuple[int, int]
    edge_blur_mm: float
    vein_depth: float
    """The share of the light that the darkest vein takes."""
    noise_grey: float


LOOKS = {
    Pose.FIST: _Look(3.7, ((1, 0), (0, 1)), (2, 52), 1.1, 0.4, 2.2),
    Pose.OPEN: _Look(1.85, ((0, 1), (-1, 0)), (14, 39), 0.6, 0.19, 3.0),
}
# Load and exercise fill the veins; cold narrows them.
VEIN_SWELLING = {
    Condition.NORMAL: 1.0,
    Condition.BAG: 1.2,
    Condition.EXERCISE: 1.12,
    Condition.ICE: 0.78,
}


def render_hand(
    person: int,
    *,
    side: str = "R",
    pose: Pose = Pose.FIST,
    shot: int = 0,
    condition: Condition = Condition.NORMAL,
    size: tuple[int, int] = (640, 480),
    turn_deg: float = 0.0,
    scale: float = 1.0,
    shift: tuple[float, float] = (0.0, 0.0),
) -> SyntheticHand:
    """Each `shot` is a new placement, with its own light and noise.

    A fist's wrist meets the top edge and an open hand's the left. `turn_deg` (anticlockwise),
    `scale` and `shift` (shares of the width and height) move the hand on from that placement.
    """
    anatomy, look = anatomy_of(person, side), LOOKS[pose]
    choices = [SIDES.index(side), list(Pose).index(pose), list(Condition).index(condition)]
    rng = np.random.default_rng([3, person, *choices, shot])
    canvas = _place(anatomy, side, look, size, turn_deg, scale, shift, rng)
    # Light spreads under the skin, so all but hair and noise can be worked out on fewer pixels.
    half = canvas.resized((size[0] // 2, size[1] // 2))
    quarter = canvas.resized((size[0] // 4, size[1] // 4))

    mask = canvas.fill(outline(anatomy, pose, Posture(), rng))
    swelling = VEIN_SWELLING[condition] * rng.uniform(0.95, 1.05)
    veins = draw_veins(anatomy, swelling, canvas, rng)

    shading = shade(anatomy, pose, _shrink(mask, quarter), quarter, rng)
    light: np.ndarray = cv2.resize(shading, half.size)
    light *= half.blur(_shrink(mask, half), look.edge_blur_mm)
    depth = look.vein_depth * anatomy.vein_contrast * swelling
    core = half.blur(_shrink(veins, half), anatomy.vein_blur_mm)
    halo = cv2.resize(quarter.blur(_shrink(veins, quarter), 2.6), half.size)
    depth_of_skin = 1 + 0.22 * half.blur(half.paste(anatomy.mottle.T, (-400, -200), 12), 2)
    light *= 1 - depth / 255 * (0.6 * core + 0.7 * halo) * depth_of_skin
    light *= anatomy.skin_grey * rng.uniform(0.94, 1.05) / 255

    image: np.ndarray = cv2.resize(light, size)
    if len(anatomy.hairs_mm):
        hair = canvas.blank(255)
        canvas.stroke(hair, anatomy.hairs_mm + rng.normal(0, 0.5, anatomy.hairs_mm.shape), 0, 228)
        image *= cv2.GaussianBlur(hair, (3, 3), 0.6) * np.float32(1 / 255)
    lit = image > 1
    skin = image[lit]
    noise_grey = look.noise_grey * rng.uniform(0.8, 1.25)
    noise = rng.standard_normal(skin.size, dtype=np.float32) * np.sqrt(skin / 200) * noise_grey
    image[lit] = np.maximum(skin + noise, 0)
    return SyntheticHand(cv2.convertScaleAbs(image), mask > 0, (veins > 0) & (mask > 0))


def _place(
    anatomy: Anatomy,
    side: str,
    look: _Look,
    size: tuple[int, int],
    turn_deg: float,
    scale: float,
    shift: tuple[float, float],
    rng: np.random.Generator,
) -> Canvas:
    px_per_mm = look.px_per_mm * min(size[0] / 640, size[1] / 480)
    angle_deg = turn_deg + anatomy.slant_deg + rng.uniform(-4, 4)
    turn = cv2.getRotationMatrix2D((0, 0), angle_deg, scale * rng.uniform(0.98, 1.02))[:, :2]
    tilt = np.eye(2) + rng.normal(0, 0.008, (2, 2))
    body = np.diag(anatomy.stretch * [1 if side == "R" else -1, 1]) @ [[1, anatomy.lean], [0, 1]]
    linear = px_per_mm * turn @ tilt @ np.array(look.axes) @ body
    centre = np.multiply(size, np.add(shift, 0.5)) + px_per_mm * rng.uniform(-5, 5, 2)
    return Canvas(size, np.column_stack([linear, centre - linear @ look.centre_mm]))


def draw_veins(
    anatomy: Anatomy, swelling: float, canvas: Canvas, rng: np.random.Generator
) -> np.ndarray:
    """Skin slides a little over the bones, so each shot bends the whole network differently."""
    waves, phases = rng.normal(0, 0.035, (2, 2)), rng.uniform(0, 2 * np.pi, 2)
    layer = canvas.blank()
    for vein in sorted(anatomy.veins, key=lambda vein: vein.darkness):
        points = vein.points_mm + 0.7 * np.sin(vein.points_mm @ waves + phases)
        # Thinner and fainter where it rises from the depth of the hand, and under the forearm.
        on_hand = np.count_nonzero(vein.points_mm[:, 1] > -12)
        for step, share in enumerate((0.45, 0.65, 0.85, 1.0)):
            part = points[step * len(points) // 16 : on_hand + 5 * (3 - step)]
            if len(part) > 1:
                width_mm = vein.width_mm * swelling * share**0.5
                canvas.stroke(layer, part, width_mm, 255 * vein.darkness * share)
    return layer


def _shrink(layer: np.ndarray, canvas: Canvas) -> np.ndarray:
    return cv2.resize(layer, canvas.size, interpolation=cv2.INTER_AREA)
