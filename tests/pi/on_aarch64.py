"""`make test-aarch64`: templates made here give the same decisions on an emulated Pi."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from appliance.biometrics.matching.enrolment import merge_shots
from appliance.biometrics.pipeline import scan
from appliance.biometrics.pose import Pose
from appliance.biometrics.template import Template
from appliance.images import read_image
from hw_sim.hands.render import render_hand
from tests.door.real_hands import visits_by_person

ENROLLED = 8
STRANGERS = 4
PROBES_EACH = 2
DECIDE = Path(__file__).with_name("decide.py")


def enrol(folder, person, frames):
    shots = [scan(frame, enrolling=True) for frame in frames]
    usable = [shot for shot in shots if isinstance(shot, Template)]
    if usable and isinstance(template := merge_shots(usable), Template):
        (folder / f"{person}.template").write_bytes(template.to_bytes())


def decisions(python, folder):
    result = subprocess.run([python, DECIDE, folder], stdout=subprocess.PIPE, check=True)
    return json.loads(result.stdout)


def check_both_machines_agree(folder):
    here = decisions(sys.executable, folder)["probes"]
    emulated = decisions(os.environ["VEINGATE_AARCH64_PYTHON"], folder)
    there = emulated["probes"]

    outcomes = [probe["decision"][0] for probe in here.values()]
    gap = max(abs(here[name]["score"] - there[name]["score"]) for name in here)
    print(f"\n{len(here)} probes, {outcomes.count('MATCH')} matches, scores differ by <= {gap:.3f}")
    assert emulated["machine"] == "aarch64"
    assert {name: probe["decision"] for name, probe in there.items()} == {
        name: probe["decision"] for name, probe in here.items()
    }
    # Agreeing to refuse everyone, or to admit everyone, would prove nothing.
    assert outcomes.count("MATCH") >= ENROLLED
    assert "NO_MATCH" in outcomes


@pytest.mark.parametrize("pose", Pose)
def test_synthetic_hands(tmp_path, pose):
    for person in range(ENROLLED + STRANGERS):
        frames = [render_hand(person, pose=pose, shot=shot).image for shot in range(5)]
        if person < ENROLLED:
            enrol(tmp_path, person, frames[PROBES_EACH:])
        for shot, frame in enumerate(frames[:PROBES_EACH]):
            cv2.imwrite(str(tmp_path / f"probe-{person}-{shot}.png"), frame)

    check_both_machines_agree(tmp_path)


@pytest.mark.parametrize("pose", ["fist", "open"])
def test_real_hands(tmp_path, real_hands, pose):
    returning = list(visits_by_person(real_hands / pose).items())
    for number, (person, shots) in enumerate(returning[: ENROLLED + STRANGERS]):
        if number < ENROLLED:
            enrol(tmp_path, person, map(read_image, shots[1]))
        for image in shots[2][:PROBES_EACH]:
            (tmp_path / f"probe-{image.name}").symlink_to(image)

    check_both_machines_agree(tmp_path)
