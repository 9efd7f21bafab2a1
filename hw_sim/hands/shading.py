"""How brightly the skin of a hand returns the light, before veins and hair."""

import cv2
import numpy as np

from appliance.biometrics.pose import Pose
from hw_sim.hands.anatomy import Anatomy
from hw_sim.hands.canvas import Canvas

LEVEL_GREY = 128


def shade(
    anatomy: Anatomy, pose: Pose, mask: np.ndarray, canvas: Canvas, rng: np.random.Generator
) -> np.ndarray:
    """About 1 on the middle of the back, falling towards the edges, where skin turns away."""
    depth_mm = cv2.distanceTransform(mask, cv2.DIST_L2, 5) / canvas.px_per_mm
    rim = 1 - (0.8 if pose is Pose.FIST else 0.4) * np.exp(-canvas.blur(depth_mm, 1.2) / 3.8)
    dome = 1 - 0.24 * np.exp(-canvas.blur(depth_mm, 5) / 13)
    mottle = 0.02 * canvas.blur(canvas.paste(anatomy.mottle, (-90, -120), 5), 1.5)
    return rim * dome * (1 + mottle + relief(anatomy, pose, canvas)) * _beam(pose, canvas, rng)


def relief(anatomy: Anatomy, pose: Pose, canvas: Canvas) -> np.ndarray:
    """Tendons and knuckles stand out bright, with shadow in the gaps; a fist tightens them."""
    layer = canvas.blank(LEVEL_GREY)
    knuckles = anatomy.knuckles_mm
    for gap in (knuckles[:-1] + knuckles[1:]) / 2:
        canvas.stroke(layer, gap + np.array([[0, -6], [0, 12]]), 5, LEVEL_GREY - 40)
    for knuckle, relief in zip(knuckles, anatomy.tendon_relief, strict=True):
        canvas.stroke(layer, knuckle * [[1, 1], [0.45, 0.1]], 5, LEVEL_GREY + 34 * relief)
        canvas.stroke(layer, knuckle + np.array([[0, -5], [0, 6]]), 9, LEVEL_GREY + 66)
    return (canvas.blur(layer, 2.8) - LEVEL_GREY) / (255 if pose is Pose.FIST else 700)


def _beam(pose: Pose, canvas: Canvas, rng: np.random.Generator) -> np.ndarray:
    """The lamp is brightest near the middle of the frame, and the hand never lies quite level."""
    falloff = 0.2 if pose is Pose.FIST else 0.38
    across, down = (
        np.exp(-falloff * (np.linspace(-1, 1, count) - rng.normal(0, 0.15)) ** 2)
        for count in canvas.size
    )
    return np.outer(down, across).astype(np.float32)
