"""The ridge field: at each place, the strength and direction of the dark line that runs there.

A line at angle θ is stored as strength × (cos 2θ, sin 2θ). Every step evens the field out, over
place, direction and frequency, so that faint veins count nearly as much as bold ones, and no
bold feature can carry a match.
"""

from functools import cache

import cv2
import numpy as np
from scipy import fft

from appliance.biometrics.arrays import (
    Array,
    Mask,
    blur,
    halved,
    local_mean,
    typical,
    wide_blur,
)
from appliance.biometrics.finding.normalize import CROP_PX
from appliance.biometrics.reading.relief import ACROSS, DOWN, RINGS, Relief

FIELD_PX = CROP_PX // 2
DIRECTIONS = 8

# Lengths are Gaussian widths in crop pixels.
LINE_WIDTH_PX = 1.6
LINE_LENGTH_PX = 3.9
STRENGTH_PX = 3.0
GRAIN_PX = 10.0
MEAN_PX = 6.0
BOLD_PX = 12.0

NOISE_DISTRUST = 6.0
SPECTRUM_EVENING = 0.6
GRAIN_EVENING = 0.9
STRENGTH_FLOOR = 0.5
COMPRESSION = 0.8
BOLD_SHARE = 0.55
BOLD_FLOOR = 0.3

VEIN_RINGS = slice(3, 7)
NOISE_RINGS = slice(20, 28)
_LOW_BAND = np.s_[np.r_[: FIELD_PX // 2, -FIELD_PX // 2 : 0], : FIELD_PX // 2 + 1]
_ANGLES = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
_DOUBLED = np.column_stack([np.cos(2 * _ANGLES), np.sin(2 * _ANGLES)]).astype(np.float32)


def line_responses(relief: Relief) -> Array:
    """FIELD_PX square, with a channel for each direction; positive on a dark line."""
    spectrum = (relief.spectrum * _noise_filter(relief) * _peak_filter(relief))[_LOW_BAND]
    return np.ascontiguousarray(fft.irfft2(spectrum * _line_filters()).transpose(1, 2, 0))


def ridge_field(responses: Array, weight: Array) -> Array:
    """FIELD_PX square with two channels, fading out with the weight."""
    dark_lines = np.maximum(_evened(responses, weight), 0) ** 2
    field = dark_lines @ _DOUBLED
    strength = field[..., 0] ** 2 + field[..., 1] ** 2 + 1e-9
    field *= (strength ** ((COMPRESSION - 1) / 2) * weight)[..., None]
    field -= blur(field, MEAN_PX / 2) * (weight / (blur(weight, MEAN_PX / 2) + 1e-3))[..., None]
    return field


def line_image(fields: Array) -> Array:
    """One channel in place of two, high on a line, for a field or a stack of them."""
    spectra = fft.rfft2(np.moveaxis(fields, -1, -3)) * _suited(fields.shape[-2])
    return fft.irfft2(spectra.sum(axis=-3))


def bold_places(relief: Relief, mask: Mask) -> Mask:
    """The deeper part of the field. A mark that escaped masking lies here."""
    depth = blur(halved(relief.detail) ** 2, 1.0)
    boldness = np.log(depth / typical(depth, mask) + BOLD_FLOOR)
    # Contrast varies with the light across a hand, so each place is set against its surroundings.
    boldness -= local_mean(boldness * mask, mask.astype(np.float32), BOLD_PX / 2)
    return mask & (boldness > typical(boldness, mask, 1 - BOLD_SHARE))


def field_picture(field: Array) -> Array:
    """RGB, with direction as hue and strength as brightness."""
    strength, angle = cv2.cartToPolar(field[..., 0], field[..., 1], angleInDegrees=True)
    brightness = np.minimum(strength / (3 * strength.mean() + 1e-9), 1)
    colours = cv2.merge([angle, np.full_like(angle, 0.7), brightness])
    return (cv2.cvtColor(colours, cv2.COLOR_HSV2RGB) * 255).astype(np.uint8)


def turned(field: Array, angle_deg: float) -> Array:
    """Turn the directions in a field, to go with the same turn of its pixels."""
    cos, sin = np.cos(np.radians(2 * angle_deg)), np.sin(np.radians(2 * angle_deg))
    return field @ np.array([[cos, -sin], [sin, cos]], np.float32)


def _noise_filter(relief: Relief) -> Array:
    """A Wiener filter: a noisy camera's image is read at a coarser scale than a clean one's."""
    noise = relief.ring_power[NOISE_RINGS].mean()
    power = np.convolve(np.pad(relief.ring_power, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    signal = np.maximum(power - noise, 0.1 * noise)
    signal[: VEIN_RINGS.stop] = signal[: VEIN_RINGS.stop].max()
    signal = np.minimum.accumulate(signal)
    return (signal / (signal + NOISE_DISTRUST * noise)).astype(np.float32).take(RINGS)


def _peak_filter(relief: Relief) -> Array:
    """Damp whatever stands out of its ring of the spectrum: stripes, weave and banding."""
    smooth = fft.ifftshift(blur(fft.fftshift(relief.excess_power, axes=0), 1.5), axes=0)
    return (smooth + 0.1) ** -SPECTRUM_EVENING


@cache
def _suited(side_px: int) -> Array:
    """A line's waves run across it, so each wave counts by how well a direction suits it."""
    angles = np.arctan2(fft.fftfreq(side_px)[:, None], fft.rfftfreq(side_px))
    return np.stack([np.cos(2 * angles), np.sin(2 * angles)]).astype(np.float32)


@cache
def _line_filters() -> Array:
    """Second derivatives of long Gaussians, which also halve the size."""
    cos, sin = np.cos(_ANGLES)[:, None, None], np.sin(_ANGLES)[:, None, None]
    across = 2 * np.pi * (ACROSS * cos + DOWN * sin) * LINE_WIDTH_PX
    along = 2 * np.pi * (DOWN * cos - ACROSS * sin) * LINE_LENGTH_PX
    half_pixel_shift = np.exp(1j * np.pi * (ACROSS + DOWN))
    filters = -(across**2) * np.exp(-(across**2 + along**2) / 2) * half_pixel_shift
    return np.stack([one[_LOW_BAND] for one in filters]).astype(np.complex64)


def _evened(responses: Array, weight: Array) -> Array:
    """Divide by the local strength, and by each direction's share of it, as in combed hair."""
    average = np.full(DIRECTIONS, 1 / DIRECTIONS, np.float32)
    energy = responses**2 * weight[..., None]
    strength = blur(energy @ average, STRENGTH_PX / 2) / (blur(weight, STRENGTH_PX / 2) + 1e-3)
    usual = typical(strength, weight > 0.5)
    grain = wide_blur(energy, GRAIN_PX / 2) + 1e-3 * usual
    grain *= (GRAIN_EVENING / (grain @ average))[..., None]
    grain += 1 - GRAIN_EVENING
    return responses / np.sqrt(grain * (strength + STRENGTH_FLOOR * usual)[..., None])
