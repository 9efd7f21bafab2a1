"""`make test-training`: the command that makes the networks, at a hundredth of its effort."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from appliance.biometrics.finding.locator import FRAME_PX, WINDOW_PX
from appliance.biometrics.network import run_network
from appliance.biometrics.reading.skin import skin_input

INPUTS = {
    "proposer": np.ones((1, FRAME_PX, FRAME_PX), np.float32),
    "judge": np.ones((1, WINDOW_PX, WINDOW_PX), np.float32),
    "skin": skin_input(np.ones((128, 128), np.float32)),
}


def train(folder, *options):
    command = Path(sys.executable).with_name("veingate-sim")
    subprocess.run([command, "train", "--out", folder, "--effort", "0.01", *options], check=True)
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(tmp_path_factory.mktemp("networks"))


@pytest.mark.parametrize("name", INPUTS)
def test_a_new_network_can_take_the_shipped_ones_place(trained, name):
    network = cv2.dnn.readNetFromONNX(str(trained / f"{name}.onnx"))
    network.setInput(INPUTS[name][None])
    answer = network.forward()[0]
    assert answer.shape == run_network(name, INPUTS[name]).shape
    assert np.isfinite(answer).all()


def test_the_seed_decides_the_network(trained, tmp_path):
    same, other = (train(tmp_path / seed, "--only", "judge", "--seed", seed) for seed in "12")
    first, same, other = ((x / "judge.onnx").read_bytes() for x in (trained, same, other))
    assert first == same != other
