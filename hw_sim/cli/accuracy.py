"""`veingate-sim accuracy`"""

from pathlib import Path

import click

PARTS = ("scores", "decisions", "robustness", "clutter")


@click.command(context_settings={"show_default": True})
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--only", type=click.Choice(PARTS), help="Run one part.")
@click.option(
    "--fold",
    type=click.Choice(["tuning", "check", "both"]),
    default="check",
    help="Whose hands are moved and marked.",
)
@click.option("--marks", type=click.IntRange(1), default=12, help="Marks drawn of each kind.")
@click.option("--seed", type=click.IntRange(0), default=20_000, help="Draws other marks.")
@click.option(
    "--cluttered",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of fists in clutter, named HAND-TIME.png.",
)
def command(
    folders: tuple[Path, ...],
    only: str | None,
    fold: str,
    marks: int,
    seed: int,
    cluttered: Path | None,
) -> None:
    """Measure the door on data sets, one folder a camera.

    Prints the tables of docs/measurements.md.
    """
    from appliance.biometrics.threads import use_one_thread
    from appliance.lab.door.accuracy import accuracy_tables
    from appliance.lab.door.admission import admission_tables
    from appliance.lab.door.clutter import clutter_tables
    from appliance.lab.door.robustness import robustness_tables
    from appliance.lab.door.trials import Visits
    from appliance.lab.workers import Workers

    use_one_thread()
    sets, workers = [Visits.read(folder) for folder in folders], Workers()
    reports = (
        accuracy_tables(sets, workers),
        admission_tables(sets, workers),
        robustness_tables(sets, workers, fold, range(seed, seed + marks)),
        clutter_tables(cluttered),
    )
    for part, tables in zip(PARTS, reports, strict=True):
        for text in tables if only in (None, part) else ():
            click.echo(text)
