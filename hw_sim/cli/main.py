"""The entry point of `veingate-sim`."""

import click

from appliance.cli.lazy import LazyGroup

SUMMARIES = {
    "demo": "Tell the whole story on synthetic hands.",
    "run": "Run the door on simulated hardware.",
    "enrol": "Enrol a person at the simulated kiosk.",
    "place": "Lay an image on the scanner and print the answer.",
    "pins": "Print each pin's level and its count of rising edges.",
    "input": "Work the door, the exit button, an alarm, or their wires.",
    "fault": "Inject or clear a fault.",
    "clock": "Move the door's wall clock.",
    "soak": "Run placements, faults and kills, and check what is left.",
    "dataset": "Write a data set of synthetic hands.",
    "accuracy": "Measure the door on real hands.",
    "bench": "Time recognition.",
    "bench-door": "Time a placement from the hand to the relay.",
    "bench-admin": "Time the console and the store.",
    "bench-kiosk": "Time the kiosk through its page.",
    "bench-site": "Time several doors.",
    "peer": "Measure the peer on the same images.",
    "train": "Train the networks that find a hand.",
    "freeze": "Learn the ICA basis.",
    "fit": "Fit the fusion and the quality gate on real hands.",
}


@click.group(cls=LazyGroup, package="hw_sim.cli", summaries=SUMMARIES)
@click.version_option(package_name="veingate")
def main() -> None:
    """Simulated hardware beneath the real veingate daemon."""
