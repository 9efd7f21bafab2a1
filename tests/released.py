"""The first release's own daemon, from this repository's history, on simulated hardware."""

import io
import os
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from hw_sim.visitor import Visitor

COMMIT = "18ffd35"


def unpack(folder):
    asked = ["git", "-C", Path(__file__).parents[1], "archive", COMMIT, "appliance", "hw_sim"]
    archive = subprocess.run(asked, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks the commit {COMMIT}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@contextmanager
def released_door(release, state):
    start = "from hw_sim.cli.main import main; main()"
    with subprocess.Popen(
        [sys.executable, "-Pc", start, "run", "--state", state],
        env=os.environ | {"PYTHONPATH": str(release)},
        stdout=subprocess.PIPE,
    ) as simulator:
        try:
            assert simulator.stdout.readline() == b"ready\n"
            yield Visitor(state)
        finally:
            simulator.terminate()
