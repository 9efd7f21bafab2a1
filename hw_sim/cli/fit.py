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
def command(folders: tuple[Path, ...], out: Path) -> None:
    """Fit the fusion and the quality gate on the tuning fold of data sets, one folder a camera.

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
    tuning = examples[examples["people"][:, 0] % 2 == 0]
    fusion = fit_fusion(tuning)
    for name, model in (("fusion", fusion), ("quality", fit_quality(tuning, fusion))):
        (out / f"{name}.json").write_text(json.dumps(model, indent=1) + "\n")
    for text in validation_tables(examples):
        click.echo(text)
