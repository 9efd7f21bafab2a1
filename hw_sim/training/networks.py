"""The three networks and their losses. Only training imports PyTorch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from appliance.biometrics.finding.locator import WINDOW_PX, Shape


def _layer(inputs: int, outputs: int, stride: int = 1, side: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _halving(inputs: int, outputs: int, layers: int) -> nn.Module:
    more = (_layer(outputs, outputs) for _ in range(layers - 1))
    return nn.Sequential(_layer(inputs, outputs, stride=2), *more)


def _doubling(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.Upsample(scale_factor=2))


class Proposer(nn.Module):
    """For each cell: a score, the step to the square's centre, its log size and its direction."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = nn.Sequential(_layer(1, 16, 2, 5), _halving(16, 24, 1), _halving(24, 32, 2))
        self.around = nn.Sequential(_halving(32, 40, 3), _doubling(40, 32))
        self.head = nn.Sequential(_layer(32, 32), nn.Conv2d(32, 6, 1))

    def forward(self, frames: Tensor) -> Tensor:
        cells = self.cells(frames)
        return self.head(cells + self.around(cells))

    @staticmethod
    def loss(answers: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        found = functional.binary_cross_entropy_with_logits(answers[:, 0], targets[:, 0])
        errors = functional.smooth_l1_loss(answers, targets, reduction="none", beta=0.1)
        return 25 * found + (errors[:, 1:].sum(1) * weights).sum() / len(answers)


class Judge(nn.Module):
    """A score for each `Shape`, then the shift, log growth and turn that correct the square."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _layer(1, 16, 2, 5),
            _halving(16, 32, 2),
            _halving(32, 40, 2),
            _halving(40, 48, 1),
            nn.Flatten(),
            nn.Linear(48 * (WINDOW_PX // 16) ** 2, 56),
            nn.ReLU(),
            nn.Linear(56, len(Shape) + 4),
        )

    def forward(self, windows: Tensor) -> Tensor:
        return self.layers(windows)

    @staticmethod
    def loss(answers: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        scores, corrections = answers[:, : len(Shape)], answers[:, len(Shape) :]
        wrong = functional.cross_entropy(scores, targets[:, 0].long(), reduction="none")
        off = functional.smooth_l1_loss(corrections, targets[:, 1:], reduction="none", beta=0.03)
        return (wrong + 3 * off.sum(1) * weights).mean()


class SkinFinder(nn.Module):
    """At half the crop's size: the log odds of hand, and of something lying on it."""

    def __init__(self) -> None:
        super().__init__()
        self.halves = _layer(8, 16)
        self.quarters = _halving(16, 24, 2)
        self.eighths = _halving(24, 32, 1)
        self.around = nn.Sequential(_halving(32, 32, 3), _doubling(32, 32))
        self.to_quarters = nn.Sequential(_layer(32, 24), _doubling(24, 24))
        self.to_halves = nn.Sequential(_layer(24, 16), _doubling(16, 16))
        self.head = nn.Conv2d(16, 2, 1)

    def forward(self, crops: Tensor) -> Tensor:
        halves = self.halves(crops)
        quarters = self.quarters(halves)
        eighths = self.eighths(quarters)
        quarters = quarters + self.to_quarters(eighths + self.around(eighths))
        return self.head(torch.relu(halves + self.to_halves(quarters)))

    @staticmethod
    def loss(answers: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        wrong = functional.binary_cross_entropy_with_logits(
            answers, targets, weights, reduction="none"
        )
        return 10 * wrong.mean()
