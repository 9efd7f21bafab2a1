"""`veingate inspect`"""

from pathlib import Path

import click

IMAGE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("image", type=IMAGE)
@click.argument("other", type=IMAGE, required=False)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The PNG to write. It shows the veins, so keep it as private as the image.",
)
def command(image: Path, other: Path | None, out: Path) -> None:
    """Draw each stage of recognition and, given two images, their alignment."""
    from appliance.images import read_image
    from appliance.lab.door.inspection import draw_inspection

    paths = [image, other] if other else [image]
    if out.exists() and any(out.samefile(path) for path in paths):
        raise click.ClickException("--out would overwrite an input image")
    figure, findings = draw_inspection([(path.name, read_image(path)) for path in paths])
    figure.savefig(out, format="png")
    click.echo("\n".join(findings))
