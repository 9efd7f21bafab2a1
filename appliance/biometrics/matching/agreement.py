"""Where two aligned fields agree.

Two views of one hand agree everywhere, even between the bold lines and in their worst parts. Two
hands with one mark agree only on the mark.
"""

import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur, halved

NEIGHBOURHOOD_PX = 2.0
FINE_PX = 0.8


def evidence(area: Mask) -> float:
    """Chance likeness falls with the square root of the area."""
    return float(np.count_nonzero(area) / area.size) ** 0.5


class Agreement:
    def __init__(self, first: Array, second: Array, shared: Mask) -> None:
        products = np.stack([first * second, first * first, second * second])
        self._products = (products[..., 0] + products[..., 1]) * shared
        self._shared = shared

    def within(self, area: Mask) -> float:
        """The cosine, scaled by the evidence of the area."""
        area = area & self._shared
        sums = self._products.reshape(3, -1) @ area.ravel().astype(np.float32)
        both, first, second = sums.tolist()
        return both / (first * second + 1) ** 0.5 * evidence(area)

    def by_thirds(self) -> list[float]:
        """The mean local cosine in the worst, the middling and the best third of the area."""
        both, first, second = (blur(halved(one), NEIGHBOURHOOD_PX / 2) for one in self._products)
        local = np.sort((both / np.sqrt(first * second + 1))[self._shared[::2, ::2]])
        scale = 3 * evidence(self._shared) / (len(local) + 1)
        return [float(third.sum()) * scale for third in np.array_split(local, 3)]

    def leaning_to(self, values: Array) -> float:
        """How much higher these values are where the fields agree than they are on average."""
        both, values = self._products[0][self._shared], values[self._shared]
        usual = values.sum() / max(len(values), 1)
        return float(both @ (values - usual) / (np.abs(both).sum() + 1))


def across_the_grain(first: Array, second: Array, shared: Mask) -> float:
    """The share of the cosine left along the fields' weaker axis. Stripes have only one axis."""
    one, other = (field.view(np.complex64)[..., 0][shared] for field in (first, second))
    left = np.vdot(one, other).real - abs(one @ other)
    return float(left / (np.linalg.norm(one) * np.linalg.norm(other) + 1)) * evidence(shared)


def finest_part(field: Array) -> Array:
    return field - blur(field, FINE_PX)
