"""`veingate-sim bench-site`."""

import logging
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from appliance.site.extras import needs_extra
from appliance.store.people import MAX_PEOPLE


@click.command()
@click.option(
    "--doors", type=click.IntRange(2, 400), default=50, show_default=True, help="Sync clients."
)
@click.option(
    "--people",
    type=click.IntRange(20, MAX_PEOPLE),
    default=10_000,
    show_default=True,
    help="People, each allowed through every door.",
)
@click.option(
    "--hands",
    type=click.IntRange(0),
    help="How many of them have a hand, of 15 kB at every door.  [default: all]",
)
@click.option(
    "--changes",
    type=click.IntRange(1, 20),
    default=20,
    show_default=True,
    help="Suspensions to time.",
)
def command(doors: int, people: int, hands: int | None, changes: int) -> None:
    """Time a site on a throw-away PostgreSQL server. The defaults need 9 GB of temporary space."""
    with needs_extra("site"):
        from hw_sim.benchmarks.site import Bench
        from hw_sim.postgres import Postgres

    hands = people if hands is None else min(hands, people)
    click.echo(f"{doors} doors, {people:,} people, {hands:,} hands of random bytes")
    with ExitStack() as cleanup:
        # Each door would report the outage that the benchmark makes.
        logging.disable(logging.WARNING)
        cleanup.callback(logging.disable, logging.NOTSET)
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="veingate-site-")))
        server = cleanup.enter_context(Postgres(max_connections=doors + 50))
        for figure in Bench(server, folder, cleanup).measure(doors, people, hands, changes):
            click.echo(f"{figure.what:<44}{figure.value:>9.3g} {figure.unit}".rstrip())
