"""`veingate-sim bench-admin`."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import click


@click.command(context_settings={"show_default": True})
@click.option(
    "--people",
    type=click.IntRange(20, 39_000),
    default=10_000,
    help="People, each with a hand; also the rows of each import.",
)
@click.option("--events", type=click.IntRange(1), default=1_000_000, help="Events in the log.")
def command(people: int, events: int) -> None:
    """Time admin commands on a large simulated door. The defaults need 2 GB of temporary space."""
    from hw_sim.benchmarks.admin import SETTINGS, AdminBench
    from hw_sim.benchmarks.admin_site import fill_site
    from hw_sim.simulator import Simulator

    with tempfile.TemporaryDirectory(prefix="veingate-admin-") as name:
        folder = Path(name)
        with click.progressbar(length=people + events, label="Filling", file=sys.stderr) as bar:
            fill_site(folder / "state", people, events, bar.update)
        size_mb = (folder / "state" / "veingate.db").stat().st_size / 1e6
        start_s = time.perf_counter()
        with Simulator(folder / "state", SETTINGS) as door:
            ready_s = time.perf_counter() - start_s
            click.echo(
                f"{people:,} people, {events:,} events, {size_mb:,.0f} MB; ready in {ready_s:.1f} s"
            )
            bench = AdminBench(door, folder, people)
            click.echo(f"\n{'median, ms':<36}{'socket':>8}{'console':>9}{'veingate admin':>16}")
            for row in bench.everyday():
                socket, console, cli = (s * 1000 for s in (row.socket_s, row.console_s, row.cli_s))
                click.echo(f"{row.command:<36}{socket:>8.0f}{console:>9.0f}{cli:>16.0f}")
            click.echo(f"\n{'':<26}{'s':>7}{'+MB':>6}  hand to relay: median, slowest (tries)")
            click.echo(f"{'nothing':<39}  {_door_times(bench.quiet_door_s())}")
            for job in bench.jobs():
                cost = f"{job.taken_s:>7.1f}{job.growth_bytes / 1e6:>6.0f}"
                click.echo(f"{job.command:<26}{cost}  {_door_times(job.to_relay_s)}")


def _door_times(times_s: list[float]) -> str:
    return f"{median(times_s):.2f} s, {max(times_s):.2f} s ({len(times_s)})"
