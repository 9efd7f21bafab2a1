"""Train one network on a stream of fresh examples, and write it as ONNX."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from appliance.lab.workers import progress
from hw_sim.training.cutouts import synthetic_cutouts, things
from hw_sim.training.examples import Example, Examples
from hw_sim.training.networks import Judge, Proposer, SkinFinder
from hw_sim.training.scenes import Stage

Network = Proposer | Judge | SkinFinder
HANDS = 2100
THINGS = 900
TEXTURES = 900
PEAK_RATE = 4e-3
ONNX_OPSET = 11  # OpenCV 4.6 reads it.


class Course(NamedTuple):
    network: Callable[[], Network]
    example: Callable[[Examples], Example]
    steps: int
    batch: int


COURSES = {
    "skin": Course(SkinFinder, Examples.skin, steps=9_000, batch=16),
    "judge": Course(Judge, Examples.judge, steps=12_000, batch=40),
    "proposer": Course(Proposer, Examples.proposer, steps=5_000, batch=40),
}


def train(name: str, seed: int, effort: float, folder: Path) -> Path:
    """On one core, so that a seed always gives the same network on one kind of processor."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    hands, others, textures, steps = (
        max(round(count * effort), 20) for count in (HANDS, THINGS, TEXTURES, COURSES[name].steps)
    )
    cutouts = synthetic_cutouts(seed, range(hands)) + things(seed, range(others))
    examples = Examples(Stage(np.random.default_rng(seed), textures), cutouts)
    course = COURSES[name]
    network = course.network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, PEAK_RATE, steps, pct_start=0.1)
    for _ in progress(name, iter(range(steps)), steps):
        batch = [course.example(examples) for _ in range(course.batch)]
        inputs, targets, weights = (
            torch.from_numpy(np.array(part, np.float32)) for part in zip(*batch, strict=True)
        )
        answers = network(inputs.contiguous(memory_format=torch.channels_last))
        optimiser.zero_grad()
        network.loss(answers, targets, weights).backward()
        optimiser.step()
        schedule.step()
    _export(network, course.example(examples), path := folder / f"{name}.onnx")
    return path


def _export(network: Network, example: Example, path: Path) -> None:
    sample = torch.from_numpy(example[0][None].astype(np.float32))
    network.eval().to(memory_format=torch.contiguous_format)
    # The newer exporter cannot write so old an operator set, and the older one warns of its age.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (sample,), path, opset_version=ONNX_OPSET, dynamo=False)
