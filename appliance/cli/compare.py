"""`veingate compare`"""

from pathlib import Path

import click

from appliance.cli.probing import gallery_option, images_argument, print_line, report_left_out
from appliance.lab.methods.registry import METHOD_NAMES


@click.command()
@gallery_option
@click.option(
    "--method",
    type=click.Choice(METHOD_NAMES, case_sensitive=False),
    default="door",
    help="The default is door.",
)
@images_argument
def command(gallery: Path, method: str, images: tuple[str, ...]) -> None:
    """Score each image against every label, with no quality gate and no shortlist.

    Prints a line of JSON for each image. Higher scores are more alike.
    """
    from appliance.biometrics.threads import use_one_thread
    from appliance.lab.comparing import extract_file, fit_files
    from appliance.lab.gallery_table import read_gallery

    use_one_thread()
    matcher = fit_files(method, read_gallery(gallery), report_left_out)
    for image in images:
        probe, reason = extract_file(matcher, image)
        if reason:
            print_line(image=image, scores={}, reason=reason)
        else:
            scores = matcher.scores(probe).tolist()
            print_line(image=image, scores=dict(zip(matcher.labels, scores, strict=True)))
