"""Synthetic hands of every build, posture and lighting, for the networks to learn from.

`render` imitates two known cameras. These go well beyond both, so that an unknown camera's hands
fall inside their range.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, disc
from appliance.biometrics.finding.locator import Shape
from appliance.biometrics.pose import Pose
from hw_sim.hands.anatomy import Anatomy, anatomy_of
from hw_sim.hands.canvas import Canvas
from hw_sim.hands.outline import Posture, finger, outline
from hw_sim.hands.render import draw_veins
from hw_sim.hands.shading import relief

SIZE_PX = (360, 440)
PX_PER_MM = 1.4
WRIST_PX = (180, 135)
Random = np.random.Generator


@dataclass(frozen=True)
class VariedHand:
    """The knuckles point down."""

    image: Array
    """About 1 on well-lit skin."""
    solid: Array
    """0 to 1: where it hides what lies behind."""
    plain: Array
    """The same hand with its fingers spread, or a fist with nothing showing beside it."""


def varied_hand(person: int, shape: Shape, rng: Random) -> VariedHand:
    anatomy = _varied_build(anatomy_of(person, "R"), rng)
    body = np.diag(anatomy.stretch) @ [[1, anatomy.lean], [0, 1]]
    canvas = Canvas(SIZE_PX, np.column_stack([PX_PER_MM * body, WRIST_PX]))
    pose = Pose.FIST if shape is Shape.FIST else Pose.OPEN
    posture = Posture(
        wrist_bend_deg=rng.normal(0, 11),
        knuckle_gap_mm=rng.uniform(1, 15),
        finger_angles_deg=tuple(
            np.array([-20, -7, 4, 16]) * rng.uniform(0.45, 1.4) + rng.normal(-4, 4)
        ),
        thumb_angle_deg=rng.uniform(5, 70),
    )
    parts = outline(anatomy, pose, posture, rng)
    plain = canvas.fill(parts)
    if shape is Shape.FINGERS_TOGETHER:
        angles_deg = np.array([5, 2, -1, -5]) * rng.uniform(0, 1.3) + rng.normal(-2, 3)
        together = replace(
            posture, finger_angles_deg=tuple(angles_deg), thumb_angle_deg=rng.uniform(-5, 55)
        )
        parts = outline(anatomy, pose, together, rng)
    mask = canvas.fill(parts)
    if shape is Shape.FINGERS_TOGETHER:
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc(int(rng.integers(2, 14))))
    image = _lit(mask, canvas, rng) * _skin(anatomy, pose, canvas, rng)
    if shape is Shape.FINGERS_TOGETHER:
        image *= _creases(parts[3:], canvas, rng)
    solid = canvas.blur(mask, rng.uniform(0.4, 1.5)) / 255
    image *= solid / np.percentile(image[mask > 0], 85)
    if shape is not Shape.FIST:
        return VariedHand(image, solid, plain)
    plain = image.copy()
    for lower in _beside_a_fist(anatomy, rng):
        mask = canvas.fill([lower])
        showing = canvas.blur(mask, 1.0) / 255 * (1 - solid)
        image += showing * _lit(mask, canvas, rng) * rng.uniform(0.15, 0.9)
        solid += showing
    return VariedHand(image, solid, 200 * plain)


def _varied_build(anatomy: Anatomy, rng: Random) -> Anatomy:
    knuckles = anatomy.knuckles_mm + rng.normal(0, (1.2, 2.0), (4, 2))
    # A fist seen from further back shows a straighter row of knuckles.
    knuckles[:, 1] = 81 + (knuckles[:, 1] - 81) * rng.uniform(0.1, 1.4)
    return replace(
        anatomy,
        stretch=rng.uniform((0.85, 0.72), (1.08, 1.12)) * [rng.choice([-1, 1]), 1],
        lean=rng.normal(0.03, 0.11),
        wrist_half_width_mm=rng.uniform(22, 36),
        knuckles_mm=knuckles,
        finger_lengths_mm=anatomy.finger_lengths_mm * rng.uniform(0.8, 1.08),
        finger_widths_mm=anatomy.finger_widths_mm * rng.uniform(0.88, 1.15),
    )


def _beside_a_fist(anatomy: Anatomy, rng: Random) -> list[Array]:
    """The curled fingers, the thumb and a grip bar, which lie lower and show from some angles."""
    parts = []
    if rng.random() < 0.45:
        reach_mm = rng.uniform(14, 42)
        for knuckle in anatomy.knuckles_mm:
            parts.append(finger(knuckle, rng.normal(0, 6), reach_mm + rng.normal(0, 3), 20))
    if rng.random() < 0.45:
        base = rng.normal([36, 25], 4)
        parts.append(finger(base, rng.uniform(5, 32), rng.uniform(45, 80), rng.uniform(22, 34)))
    if rng.random() < 0.15:
        start = np.array([-250, rng.uniform(55, 100)])
        parts.append(finger(start, rng.normal(90, 3), 500, rng.uniform(12, 35)))
    return parts


def _lit(mask: Array, canvas: Canvas, rng: Random) -> Array:
    """Inflate the outline to a rounded solid, and light it from somewhere near the camera."""
    depth_mm = cv2.distanceTransform(mask, cv2.DIST_L2, 5) / canvas.px_per_mm
    radius_mm = rng.uniform(4, 24)
    height_mm = rng.uniform(0.4, 1.3) * radius_mm * (1 - np.exp(-depth_mm / radius_mm))
    height_mm = canvas.blur(height_mm, rng.uniform(1, 3)) + _bumps(rng, 9) * rng.uniform(0, 2.5)
    down, across = np.gradient(height_mm * canvas.px_per_mm)
    lamp = rng.normal(0, 0.25, 2)
    facing = (1 - lamp[0] * across - lamp[1] * down) / np.sqrt(1 + across**2 + down**2)
    rim = 1 - rng.uniform(0, 0.9) * np.exp(-depth_mm / rng.uniform(1.5, 7))
    return (facing.clip(0.05) ** rng.uniform(0.4, 2.2) * rim).astype(np.float32)


def _skin(anatomy: Anatomy, pose: Pose, canvas: Canvas, rng: Random) -> Array:
    tendons = relief(anatomy, pose, canvas) * rng.uniform(0, 2.2)
    gaps = canvas.blank()
    for gap in (anatomy.knuckles_mm[:-1] + anatomy.knuckles_mm[1:]) / 2:
        valley = gap + np.array([[0, 12], rng.normal([0, -18], [3, 9])])
        canvas.stroke(gaps, valley, rng.uniform(2, 7), rng.uniform(60, 255))
    shadows = canvas.blur(gaps, rng.uniform(1.2, 3)) * rng.uniform(
        0, 0.6 - 0.4 * (pose is Pose.OPEN)
    )
    veins = draw_veins(anatomy, rng.uniform(0.55, 1.3), canvas, rng)
    darkness = 0.7 * canvas.blur(veins, rng.uniform(0.7, 1.5)) + 0.5 * canvas.blur(veins, 2.6)
    darkness *= np.exp(rng.uniform(np.log(0.04), np.log(0.55)))
    mottle = sum(_bumps(rng, cells) * rng.uniform(0, 0.6 / cells) for cells in (5, 14, 40, 110))
    return (np.exp(tendons + mottle) * (1 - shadows / 255) * (1 - darkness / 255)).astype("f4")


def _creases(fingers: list[Array], canvas: Canvas, rng: Random) -> Array:
    lines = canvas.blank()
    for edge in fingers:
        canvas.stroke(lines, edge[6:-6], 1.5, 255)
    return 1 - canvas.blur(lines, rng.uniform(0.6, 1.5)) / 255 * max(rng.uniform(-0.3, 0.9), 0)


def _bumps(rng: Random, cells: int) -> Array:
    noise = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, SIZE_PX, interpolation=cv2.INTER_CUBIC)
