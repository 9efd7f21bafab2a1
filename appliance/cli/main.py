"""The entry point of `veingate`."""

import click

from appliance.cli.lazy import LazyGroup

SUMMARIES = {
    "run": "Run the door.",
    "admin": "Run one console command.",
    "identify": "Make the door's decision for each image.",
    "compare": "Score each image against every hand of a gallery.",
    "inspect": "Draw each stage of recognition.",
    "evaluate": "Measure every method on a data set.",
    "downgrade": "Go back to an earlier release's format.",
    "safe-state": "Drive every output low.",
}


@click.group(cls=LazyGroup, package="appliance.cli", summaries=SUMMARIES)
@click.version_option(package_name="veingate")
def main() -> None:
    """A door that knows people by the veins on the back of their hand."""
