"""`veingate identify`"""

from pathlib import Path

import click

from appliance.biometrics.matching.decision import Outcome
from appliance.biometrics.retry import ADVICE, Retry
from appliance.cli.probing import gallery_option, images_argument, print_line, report_left_out
from appliance.settings.recognition import Level

REASONS = {
    Outcome.MATCH: None,
    Outcome.NO_MATCH: "no enrolled hand is alike enough",
    Outcome.NEEDS_ID: "not alike enough for the hand alone; ID + hand may pass",
    Outcome.AMBIGUOUS: "two different people match",
}


@click.command()
@gallery_option
@click.option(
    "--level",
    type=click.Choice([level.value for level in Level], case_sensitive=False),
    default=Level.STANDARD.value,
    help="How rarely a stranger may be admitted. The default is standard.",
)
@click.option("--claim", metavar="LABEL", help="Decide on ID + hand, against this label alone.")
@images_argument
def command(gallery: Path, level: str, claim: str | None, images: tuple[str, ...]) -> None:
    """Make the door's decision for each image, and print it as a line of JSON."""
    from appliance.biometrics.pipeline import scan
    from appliance.biometrics.threads import use_one_thread
    from appliance.images import UnreadableImageError, read_image
    from appliance.lab.door.enrolling import enrol_files
    from appliance.lab.gallery_table import read_gallery

    use_one_thread()
    shots = read_gallery(gallery)
    if claim is not None:
        if claim not in shots:
            raise click.ClickException(f"{gallery.name} has no label {claim!r}")
        shots = {claim: shots[claim]}
    hands = enrol_files(shots, report_left_out, Level(level))

    if not len(hands):
        click.echo(f"No image of {gallery.name} could be enrolled, so nobody can match.", err=True)

    def retry(image: str, reason: str) -> None:
        print_line(image=image, outcome="retry", label=None, score=None, reason=reason)

    for image in images:
        try:
            probe = scan(read_image(image))
        except UnreadableImageError as error:
            retry(image, str(error))
            continue
        if isinstance(probe, Retry):
            retry(image, probe.advice)
            continue
        decision = hands.identify(probe) if claim is None else hands.verify(probe, claim)
        outcome = "match" if decision.outcome is Outcome.MATCH else "no_match"
        print_line(
            image=image,
            outcome="retry" if decision.advice else outcome,
            label=decision.person_id,
            score=round(decision.score, 3),
            reason=ADVICE[decision.advice] if decision.advice else REASONS[decision.outcome],
            threshold=round(decision.threshold, 3),
        )
