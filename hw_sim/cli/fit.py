"""`veingate-sim fit`"""

import json
from pathlib import Path

import click


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder to write the models to.",
)
@click.option("--tuning-only", is_flag=True, help="Leave the check fold out, to measure on it.")
def command(folders: tuple[Path, ...], out: Path, tuning_only: bool) -> None:
    """Fit the fusion and the quality gate on data sets, one folder a camera.

    Also prints how they do with each fold, and each camera, left out.
    """
    import numpy as np

    from appliance.lab.door.trials import Visits
    from appliance.lab.fitting.examples import collect
    from appliance.lab.fitting.models import fit_fusion, fit_quality
    from appliance.lab.fitting.validation import validation_tables
    from appliance.lab.workers import Workers

    sets = [Visits.read(folder) for folder in folders]
    out.mkdir(parents=True, exist_ok=True)
    examples = np.concatenate([collect(visits, Workers()) for visits in sets])
    used = examples[examples["people"][:, 0] % 2 == 0] if tuning_only else examples
    fusion = fit_fusion(used)
    for name, model in (("fusion", fusion), ("quality", fit_quality(used, fusion))):
        (out / f"{name}.json").write_text(json.dumps(model, indent=1) + "\n")
    for text in validation_tables(examples):
        click.echo(text)
