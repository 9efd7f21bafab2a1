"""`veingate-sim bench`"""

from pathlib import Path

import click

SIZES = (10, 100, 1_000, 10_000)


@click.command(context_settings={"show_default": True})
@click.option("--most", type=click.IntRange(10, 100_000), default=10_000, help="The most hands.")
@click.option(
    "--hands",
    "folders",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A data set of real hands to hide in the largest gallery; may be repeated.",
)
def command(most: int, folders: tuple[Path, ...]) -> None:
    """Time recognition on one core, and the daemon's start, among distinct synthetic hands."""
    from appliance.biometrics.threads import use_one_thread
    from hw_sim.benchmarks import recognition
    from hw_sim.benchmarks.population import synthetic_gallery, synthetic_templates

    templates = synthetic_templates(most)
    use_one_thread()
    frames = recognition.probe_frames(SIZES[0])
    click.echo("Median of each stage:")
    for stage, taken_s in recognition.stage_times_s(frames, templates[:1000]).items():
        click.echo(f"  {stage:<32}{taken_s * 1000:>7.2f} ms")
    click.echo("Median from frame to decision:")
    for size in [*(size for size in SIZES if size < most), most]:
        taken_s = recognition.decision_s(synthetic_gallery(templates[:size]), frames)
        click.echo(f"  {f'{size:,} hands':<32}{taken_s * 1000:>7.2f} ms")
    ready_s, memory_bytes = recognition.daemon_cost(templates)
    click.echo(
        f"The simulated daemon with {most:,} hands: ready in {ready_s:.1f} s, "
        f"{memory_bytes / 1e6:.0f} MB resident in all its processes"
    )
    for folder in folders:
        lost, matches = recognition.shortlist_losses(folder, templates)
        click.echo(f"{folder.name} among {most:,}: the shortlist lost {lost} of {matches} matches")
