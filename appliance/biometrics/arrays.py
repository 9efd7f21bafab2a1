"""Array types and the filters that several stages use."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]
Trace = Callable[[str, Array], None]
"""Receives each stage's picture by name. Traces are biometric data."""


def blur(image: Array, sigma_px: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma_px, borderType=cv2.BORDER_REPLICATE)


def wide_blur(image: Array, sigma_px: float) -> Array:
    """Three box filters: close to a Gaussian, at a cost that does not grow with its width."""
    side = 2 * round(sigma_px - 0.5) + 1
    for _ in range(3):
        image = cv2.blur(image, (side, side), borderType=cv2.BORDER_REFLECT)
    return image


def local_mean(weighted: Array, weight: Array, sigma_px: float) -> Array:
    """The mean over the nearby pixels that count, given values already multiplied by `weight`."""
    return wide_blur(weighted, sigma_px) / (wide_blur(weight, sigma_px) + 1e-4)


def halved(image: Array) -> Array:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def disc(radius_px: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)


def depth_inside(mask: Array) -> Array:
    """Each pixel's distance from the nearest pixel outside the mask."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def components(mask: Array) -> tuple[int, Array]:
    """The number of labels, and each pixel's: 0 for the background, then one for each island."""
    return cv2.connectedComponents(mask.astype(np.uint8, copy=False))


def typical(values: Array, where: Mask, quantile: float = 0.5) -> float:
    """The median, or another quantile, of a sample of the pixels; never zero, so it can divide."""
    sample = values[::2, ::2][where[::2, ::2]]
    rank = int(len(sample) * quantile)
    return (float(np.partition(sample, rank)[rank]) if sample.size else 0.0) + 1e-12
