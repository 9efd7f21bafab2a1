"""`veingate-sim train`"""

from importlib.util import find_spec
from pathlib import Path

import click

NETWORKS = ("skin", "judge", "proposer")


@click.command(context_settings={"show_default": True})
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder to write them to.",
)
@click.option("--seed", type=click.IntRange(0), default=1, help="Draws other hands and scenes.")
@click.option("--only", type=click.Choice(NETWORKS), help="Train one network.")
@click.option(
    "--effort",
    type=click.FloatRange(0, 10, min_open=True),
    default=1.0,
    help="Scales the number of hands and of steps.",
)
def command(out: Path, seed: int, only: str | None, effort: float) -> None:
    """Train the networks that find a hand and its skin, on synthetic hands alone."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise click.ClickException("training needs PyTorch and ONNX: pip install '.[train]'")
    from appliance.lab.workers import Workers
    from hw_sim.training.course import train

    out.mkdir(parents=True, exist_ok=True)
    jobs = [(name, seed, effort, out) for name in NETWORKS if only in (None, name)]
    for path in Workers(1 if only else None).map("Networks", train, jobs):
        click.echo(path)
