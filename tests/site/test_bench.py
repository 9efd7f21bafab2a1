from click.testing import CliRunner

from hw_sim.cli.main import main


def test_the_benchmark_runs_and_counts_every_event(postgres):
    result = CliRunner().invoke(main, ["bench-site", "--doors=2", "--people=20", "--changes=1"])
    assert result.exit_code == 0, result.output
    assert "suspension to the last door" in result.stdout
    assert "events missing or doubled 0 " in " ".join(result.stdout.split())
