"""What each network learns from: an input, its targets, and how much each target counts."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, blur, halved
from appliance.biometrics.finding import locator
from appliance.biometrics.finding.locator import Shape, standardised
from appliance.biometrics.finding.normalize import CROP_PX
from appliance.biometrics.reading.skin import skin_input
from hw_sim.training import textures
from hw_sim.training.cutouts import Cutout
from hw_sim.training.scenes import TEXTURE_PX_A_SIDE, Scene, Stage, View
from hw_sim.training.textures import Random

Example = tuple[Array, Array, Array]
MISSED_EDGE_COST = 3.0
_CELLS = (np.arange(locator.FRAME_PX // locator.CELL_PX) + 0.5) * locator.CELL_PX - 0.5
_CELL_CENTRES = _CELLS + 1j * _CELLS[:, None]


class Examples:
    def __init__(self, stage: Stage, cutouts: Sequence[Cutout]) -> None:
        self._stage, self._rng = stage, stage.rng
        self._things = [one for one in cutouts if one.shape is Shape.NO_HAND]
        self._hands = [one for one in cutouts if one.shape is not Shape.NO_HAND]

    def proposer(self) -> Example:
        """A whole frame. Each cell near a hand's middle learns its square."""
        stage, rng, size = self._stage, self._rng, locator.FRAME_PX
        cutout = self._thing() if stage.chance(0.12) else self._hand()
        largest = 78 if cutout.shape is Shape.FIST else 55
        side = stage.between(8, largest) if stage.chance(0.5) else rng.uniform(0.45, 1) * largest
        anywhere = stage.chance(0.2)
        centre = complex(
            *(rng.uniform(0, size, 2) if anywhere else rng.normal(size / 2, 13, 2).clip(0, size))
        )
        view = View(size, centre, side * stage.phase())
        image = self._dressed(cutout, view, cluttered=stage.chance(0.8 if side < 18 else 0.25))
        margin = int(rng.choice([0, 8, 12, 12, 12, 21]))
        frame = image if stage.chance(0.75) else image.T
        frame[:margin] = frame[size - margin :] = 0
        offsets = (centre - _CELL_CENTRES) / side
        near = np.exp(-np.square(np.abs(offsets) / max(0.22, 6 / side)))
        near *= bool(cutout.shape) / near.max()
        heading = view.forward / side
        same = np.log(side / locator.USUAL_SIDE_PX), heading.real, heading.imag
        targets = [near, offsets.real, offsets.imag, *(np.full_like(near, one) for one in same)]
        return standardised(image), np.stack(targets), near / (near.sum() + 1e-6)

    def judge(self) -> Example:
        """A window near a hand, on some other part of it, or on something else."""
        stage, rng, size = self._stage, self._rng, locator.WINDOW_PX
        cutout = self._thing() if stage.chance(0.25) else self._hand()
        x, y, log_growth, turn = rng.normal(0, stage.between(0.04, 0.24), 4) * [1, 1, 1, 1.7]
        shape = cutout.shape
        if shape and stage.chance(0.14):
            shape = Shape.NO_HAND
            if stage.chance(0.45):
                turn = rng.uniform(1.4, 2 * np.pi - 1.4)
            elif stage.chance(0.7):
                y, turn = rng.uniform(1.0, 2.5), rng.choice([0, np.pi, rng.uniform(0, 7)])
                y *= np.cos(turn)
                x += abs(np.sin(turn)) * np.sign(np.sin(turn)) * rng.uniform(1.2, 2)
            else:
                log_growth = rng.uniform(1.0, 1.6)
        side = size / locator.WINDOW_SIDES
        centre = (size - 1) * (0.5 + 0.5j) + side * complex(x, y - locator.WINDOW_AHEAD)
        view = View(size, centre, side * np.exp(log_growth) * complex(np.sin(turn), np.cos(turn)))
        if stage.chance(0.24):
            other = stage.backdrop(size, True) if stage.chance(0.4) else stage.nature(size)
            shape, image = Shape.NO_HAND, stage.photograph(other, 0.03)
        else:
            image = self._dressed(cutout, view, cluttered=stage.chance(0.3))
        targets = np.array([shape, x, y, log_growth, turn])
        return standardised(image * self._in_frame(view)), targets, np.array(bool(shape))

    def skin(self) -> Example:
        """A crop. The targets are the hand, and what lies on it."""
        stage, rng = self._stage, self._rng
        centre = (CROP_PX - 1) * (0.5 + 0.5j) + complex(*rng.normal(0, 5, 2))
        view = View(CROP_PX, centre, 1j * CROP_PX * np.exp(complex(*rng.normal(0, 0.09, 2))))
        scene, solid = stage.set_out(self._hand(), view, bend=0.02)
        if stage.chance(0.35):
            scene.image *= 1 - rng.uniform(0.1, 0.55) * self._spread(textures.hair, scene)
        if stage.chance(0.5):
            scene.image *= 1 + stage.between(0.003, 0.025) * self._spread(textures.wrinkles, scene)
        for _ in range(rng.choice([0, 1, 2], p=[0.5, 0.35, 0.15])):
            self._add_ink(scene)
        for _ in range(rng.choice([0, 1, 2, 3], p=[0.5, 0.25, 0.15, 0.1])):
            stage.add_plaster(scene, solid)
        if stage.chance(0.25):
            stage.add_sleeve(scene, solid, end=rng.uniform(-0.5, 0.3))
        scene.image += (1 - solid) * stage.backdrop(CROP_PX, cluttered=stage.chance(0.2))
        if stage.chance(0.04):
            scene.image *= 1 + stage.between(0.015, 0.2) * self._spread(textures.weave, scene)
            scene.covered[:] = 1
        elif stage.chance(0.03):
            self._add_photograph(scene)
        pixels = stage.photograph(0.8 * scene.image, 0.025)
        if stage.chance(0.08):
            scale = rng.uniform(0.35, 0.8)  # A small hand, enlarged.
            small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            pixels = cv2.resize(small, pixels.shape)
        hand, covered = halved(scene.hand), (2.5 * blur(halved(scene.covered), 0.6)).clip(0, 1)
        # A cover's edge is what could make two hands alike, so missing it costs most.
        edges = covered * (2 * (1 - blur(covered, 1.5))).clip(0, 1)
        weights = hand * (halved(pixels) < 254) * (1 + 0.5 * covered + MISSED_EDGE_COST * edges)
        return (
            skin_input(pixels),
            np.stack([hand, covered]),
            np.stack([np.full_like(hand, 0.4), weights]),
        )

    def _spread(self, make: Callable[[Random], Array], scene: Scene) -> Array:
        scale = self._stage.phase() * TEXTURE_PX_A_SIDE * self._stage.between(0.75, 1.3)
        return self._stage.texture(make, scene.places * scale)

    def _add_photograph(self, scene: Scene) -> None:
        """In place of skin, in case the judge took something else for a hand."""
        depth = self._rng.uniform(0.4, 1)
        scene.image = (1 - depth) * scene.image + 1.5 * depth * self._spread(textures.room, scene)
        scene.covered[:] = 1

    def _hand(self) -> Cutout:
        return self._hands[self._rng.integers(len(self._hands))]

    def _thing(self) -> Cutout:
        return self._things[self._rng.integers(len(self._things))]

    def _dressed(self, cutout: Cutout, view: View, cluttered: bool) -> Array:
        stage, rng = self._stage, self._rng
        scene, solid = stage.set_out(cutout, view, bend=rng.uniform(0, 0.05))
        if stage.chance(0.15):
            stage.add_plaster(scene, solid)
        if stage.chance(0.45):
            end = rng.uniform(-1.3, -0.4) if stage.chance(0.7) else rng.uniform(-0.4, 0.3)
            stage.add_sleeve(scene, solid, end)
        elif stage.chance(0.3):
            # The arm leaves the light.
            lit = ((scene.places.imag + rng.uniform(0.5, 1.2)) * stage.between(1.5, 30)).clip(0, 1)
            scene.image, solid = scene.image * lit, solid * lit
        scene.image += (1 - solid) * stage.backdrop(view.size_px, cluttered)
        return stage.photograph(scene.image, 0.03)

    def _in_frame(self, view: View) -> Array:
        """The frame may end close to a hand, or cut it."""
        stage, rng = self._stage, self._rng
        rows, columns = np.indices((view.size_px,) * 2)
        places = (columns + 1j * rows - view.centre) / view.forward
        places *= np.exp(1j * rng.normal(0, 0.25))
        inside = np.ones(places.shape, bool)
        for outward, often, nearest in (
            (-1, 0.55, 0.2),
            (1, 0.4, 0.5),
            (1j, 0.3, 0.5),
            (-1j, 0.3, 0.5),
        ):
            if stage.chance(often):
                edge = rng.uniform(-0.08, 0.5) if stage.chance(0.15) else rng.uniform(nearest, 1.1)
                inside &= (places / outward).real < edge
        return inside

    def _add_ink(self, scene: Scene) -> None:
        """Ink lies on the skin, so it is sharper or deeper than a vein."""
        stage, rng = self._stage, self._rng
        drawn, softness_px = self._spread(textures.ink, scene), rng.uniform(0.2, 1.1)
        depth = stage.between(0.08 + 0.15 * softness_px**2, 0.95)
        scene.image *= 1 - depth * blur(drawn, softness_px) * (-0.6 if stage.chance(0.15) else 1)
        scene.covered = np.maximum(scene.covered, (4 * drawn).clip(0, 1))
