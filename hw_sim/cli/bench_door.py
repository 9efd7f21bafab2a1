"""`veingate-sim bench-door`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import TypeVar

import click

T = TypeVar("T")
SYNTHETIC_PEOPLE = 50


@click.command(context_settings={"show_default": True})
@click.option(
    "--only",
    type=click.Choice(["speed", "liveness", "recognition"]),
    help="Run one part. Recognition needs --hands.",
)
@click.option("--placements", type=click.IntRange(2), default=40, help="How many to time.")
@click.option(
    "--hands",
    type=click.Path(exists=True, path_type=Path),
    help="A data set to show the scanner, in place of synthetic hands.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Draws other shapes and noise.")
def command(only: str | None, placements: int, hands: Path | None, seed: int) -> None:
    """Measure hand-to-relay time, idle load, liveness rates and the camera's cost to recognition.

    All of it is simulated, whatever the images.
    """
    if only == "recognition" and not hands:
        raise click.UsageError("--only recognition needs --hands")
    if only in (None, "speed"):
        _print_speed(placements)
    if only in (None, "liveness"):
        _print_liveness(hands, seed)
    if only in (None, "recognition") and hands:
        _print_recognition(hands)


def _print_speed(placements: int) -> None:
    from hw_sim.benchmarks.door import time_door

    click.echo(f"Timing {placements} placements, then the idle daemon...", err=True)
    times = time_door(placements)
    taken_s = times.to_relay_s
    click.echo(
        f"still hand to relay: median {median(taken_s):.3f} s, 95% within "
        f"{quantiles(taken_s, n=20, method='inclusive')[-1]:.3f} s, slowest {max(taken_s):.3f} s"
    )
    shares = ", ".join(f"{name} {share:.1%}" for name, share in times.idle_cpu.items())
    click.echo(f"idle: {sum(times.idle_cpu.values()):.1%} of a core ({shares})")


def _print_liveness(hands: Path | None, seed: int) -> None:
    from appliance.biometrics.pose import Pose
    from appliance.images import read_image
    from appliance.lab.layouts import read_dataset
    from hw_sim.benchmarks.liveness import liveness_rates
    from hw_sim.hands.render import render_hand

    if hands:
        images = (read_image(sample.path) for sample in _progress(read_dataset(hands).samples))
    else:
        people = _progress(range(SYNTHETIC_PEOPLE))
        images = (render_hand(person, pose=pose).image for person in people for pose in Pose)
    for thing, counts in liveness_rates(images, seed).items():
        click.echo(
            f"as {thing}: {counts['passed']} passed liveness, {counts['refused']} refused by it, "
            f"{counts['retry']} retries for quality"
        )


def _print_recognition(hands: Path) -> None:
    from appliance.lab.door.trials import Visits
    from hw_sim.benchmarks.camera_path import compare_paths

    click.echo("Recognising from the files, then through the camera...", err=True)
    for path, decisions in compare_paths(Visits.read(hands)).items():
        scores = [decision.score for decision in decisions if decision]
        middle = f", median score {median(scores):.1f}" if scores else ""
        click.echo(f"{path}: {len(scores)} of {len(decisions)} later images admitted{middle}")


def _progress(items: Iterable[T]) -> Iterator[T]:
    with click.progressbar(items, label="Liveness", file=sys.stderr) as bar:
        yield from bar
