"""Put a cutout into a scene: bend it, dress it, light it and photograph it.

A place on a hand is a complex number in sides of its square: real across, imaginary towards the
knuckles.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, blur
from hw_sim.training import textures
from hw_sim.training.cutouts import SHEET_AHEAD, SHEET_SIDES, SKIN_LEVEL, Cutout
from hw_sim.training.textures import Random

TEXTURE_PX_A_SIDE = 128
_BANKED = (
    textures.room,
    textures.cloth,
    textures.ink,
    textures.hair,
    textures.weave,
    textures.wrinkles,
)


@dataclass(frozen=True)
class View:
    """Where the hand's square lies in a picture of `size_px` pixels a side."""

    size_px: int
    centre: complex
    forward: complex
    """From the wrist's side of the square to the knuckles', in pixels."""


@dataclass
class Scene:
    image: Array
    hand: Array
    """Where skin could be read if nothing lay on it, 0 to 1."""
    covered: Array
    places: Array


class Stage:
    def __init__(self, rng: Random, textures_of_each_kind: int) -> None:
        self.rng = rng
        self._banks: dict[Callable[[Random], Array], list[Array]] = {
            make: [make(rng) for _ in range(textures_of_each_kind)] for make in _BANKED
        }

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        """Evenly spread on a logarithmic scale."""
        return float(low * (high / low) ** self.rng.random())

    def phase(self) -> complex:
        return complex(np.exp(2j * np.pi * self.rng.random()))

    def texture(self, make: Callable[[Random], Array], at_px: Array) -> Array:
        bank = self._banks[make]
        middle = textures.SIZE_PX * (0.5 + 0.5j) + complex(*self.rng.normal(0, 12, 2))
        return _sample(bank[self.rng.integers(len(bank))], at_px + middle, cv2.BORDER_REFLECT)

    def swell(self, size_px: int, cells: int) -> Array:
        """Smooth unit noise."""
        noise = self.rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(noise, (size_px, size_px), interpolation=cv2.INTER_CUBIC)

    def set_out(self, cutout: Cutout, view: View, bend: float) -> tuple[Scene, Array]:
        """The cutout alone, and where it hides the background."""
        places = (_pixels(view.size_px) - view.centre) * (1j / view.forward)
        if self.chance(0.5):
            places = -places.conj()
        places += bend * (self.swell(view.size_px, 4) + 1j * self.swell(view.size_px, 4))
        wanted_px = abs(view.forward) * SHEET_SIDES / 1.5
        sheet = next((s for s in cutout.sheets[::-1] if len(s) >= wanted_px), cutout.sheets[0])
        on_sheet = ((places - SHEET_AHEAD * 1j) / SHEET_SIDES + 0.5 + 0.5j) * len(sheet)
        layers = _sample(sheet, on_sheet - (0.5 + 0.5j), cv2.BORDER_REPLICATE)
        grey, solid, hand = (layer.astype(np.float32) for layer in cv2.split(layers))
        return Scene(grey / SKIN_LEVEL, hand / 255, np.zeros_like(grey), places), solid / 255

    def add_sleeve(self, scene: Scene, solid: Array, end: float) -> None:
        rng, (x, y) = self.rng, (scene.places.real, scene.places.imag)
        past_cuff = end + rng.normal(0, 0.12) * x + rng.normal(0, 0.2) * x * x - y
        if self.chance(0.25):
            past_cuff = np.minimum(past_cuff, rng.uniform(0.04, 0.25) - past_cuff)  # A strap.
        wide = np.minimum(past_cuff, rng.uniform(0.3, 0.75) - np.abs(x - rng.normal(0, 0.05)))
        sharpness = self.between(40, 200)
        where = np.maximum(
            (past_cuff * sharpness + 0.5).clip(0, 1) * solid,
            (wide * sharpness + 0.5).clip(0, 1) * self.chance(0.6),
        )
        shade = self.between(0.1, 1.0) if self.chance(0.5) else rng.uniform(0.7, 1.5)
        shadow = rng.uniform(0, 0.6) * np.exp(-np.square(past_cuff / rng.uniform(0.008, 0.03)))
        self.cover(scene, where, shade, turn=np.exp(1j * rng.normal(0, 0.3)))
        scene.image *= 1 - shadow
        np.maximum(solid, where, out=solid)

    def add_plaster(self, scene: Scene, solid: Array) -> None:
        rng, turn = self.rng, self.phase()
        places = (scene.places - complex(*rng.normal(0, 0.17, 2))) * turn
        length, width = self.between(0.08, 0.9), self.between(0.025, 0.25)
        if self.chance(0.75):
            inside = np.minimum(length - np.abs(places.real), width - np.abs(places.imag))
        else:
            inside = width + 0.04 - np.abs(places)
        where = (inside * self.between(50, 250) + 0.5).clip(0, 1)
        if self.chance(0.04):
            where = 1 - where
        shade = rng.uniform(0.05, 1.35) if self.chance(0.6) else rng.uniform(0.8, 1.25)
        self.cover(scene, where * solid, shade, turn)

    def cover(self, scene: Scene, where: Array, shade: float, turn: complex) -> None:
        """With cloth that takes the light of the hand beneath it, or its own."""
        cloth = self.texture(textures.cloth, scene.places * (turn * TEXTURE_PX_A_SIDE))
        if self.chance(0.3):
            cloth = cloth**0.2
        if self.chance(0.6):
            small = cv2.resize(np.dstack([scene.image * scene.hand, scene.hand]), (24, 24))
            light, weight = cv2.split(blur(small, self.rng.uniform(1, 2.5)))
            cloth *= cv2.resize((light + 0.005) / (weight + 0.01), cloth.shape)
        scene.image += where * (shade * cloth - scene.image)
        scene.covered = np.maximum(scene.covered, where)

    def backdrop(self, size_px: int, cluttered: bool) -> Array:
        if cluttered:
            at_px = _pixels(size_px) * (self.phase() * self.between(30, 260) / size_px)
            return self.texture(textures.room, at_px) * self.between(0.15, 1.6)
        level = self.between(0.002, 0.05) if self.chance(0.65) else self.between(0.05, 0.75)
        return level * np.exp(0.25 * self.rng.random() * self.swell(size_px, 3))

    def nature(self, size_px: int) -> Array:
        """Soft patches and streaks, as in fur, faces and clouds, often on a dark ground."""
        rng, log_shade = self.rng, np.zeros((size_px, size_px), np.float32)
        for cells in (3, 5, 9, 17):
            patches = self.swell(size_px, cells) * rng.uniform(0.3, 4)
            log_shade += np.tanh(patches + rng.normal()) * rng.uniform(0, 3) / cells**0.7
        at_px = _pixels(size_px) * (self.phase() * self.between(20, 200) / size_px)
        log_shade += np.tanh(3 * self.texture(textures.room, at_px)) * rng.uniform(-1, 1)
        shade = np.exp((log_shade - log_shade.max()) * self.between(0.15, 1.5))
        if self.chance(0.3):
            across = ((_pixels(size_px) / size_px - (0.5 + 0.5j)) * self.phase()).real
            shade *= ((rng.uniform(0.15, 0.5) - np.abs(across)) * self.between(8, 80)).clip(0.02, 1)
        return shade

    def photograph(self, image: Array, most_noise: float) -> Array:
        """Grey levels, under uneven light and through some camera's curve, lens and noise."""
        rng, size_px = self.rng, len(image)
        image = image * np.exp(rng.uniform(0, 0.35) * self.swell(size_px, 3))
        image = np.maximum(image, 0) ** self.between(0.6, 1.5)
        if self.chance(0.3):
            image = blur(image, rng.uniform(0.3, 1.0))
        level = rng.uniform(130, 290) if self.chance(0.65) else self.between(22, 160)
        noise = rng.standard_normal(image.shape, np.float32)
        if self.chance(0.4):
            noise = 2 * blur(noise, rng.uniform(0.5, 0.8))
        image = image + noise * self.between(most_noise / 15, most_noise) * np.sqrt(image + 0.05)
        return (level * image).clip(0, 255).astype(np.float32)


@cache
def _pixels(size_px: int) -> Array:
    rows, columns = np.indices((size_px, size_px))
    return (columns + 1j * rows).astype(np.complex64)


def _sample(picture: Array, at_px: Array, border: int) -> Array:
    pairs = at_px.astype(np.complex64, copy=False).view(np.float32).reshape(*at_px.shape, 2)
    return cv2.remap(picture, pairs, None, cv2.INTER_LINEAR, borderMode=border)
