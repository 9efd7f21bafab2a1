"""The same stories must end alike on the stand-ins and on the real picamera2 and rpi-lgpio."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import hw_sim
from hw_sim.world import STATE_VARIABLE

HERE = Path(__file__).parent
REAL_LIBRARIES = HERE.parents[1] / ".venv" / "contract"
REFUSED = ["RuntimeError"]
ENDINGS = {
    "camera_misuse": ["ValueError", "TypeError", *REFUSED * 4, "StopIteration", *REFUSED * 2],
    "rows_are_padded_and_a_request_is_released_once": [
        [720, 768],
        *REFUSED * 2,
        "AssertionError",
        *REFUSED,
    ],
    "flush_skips_frames_exposed_too_soon": True,
    "controls_come_at_once_before_start_and_late_after": [2600, True],
    "held_requests_starve_the_camera": ["TimeoutError", 2600],
    "a_timed_out_capture_keeps_the_next_buffer": ["TimeoutError", "TimeoutError"],
    "the_camera_driver_survives_unplugging": [
        "CameraError",
        [[480, 640], 2925, 16_667_000, "CameraError"],
        "CameraError",
    ],
    "descriptors_left_by_failed_opens": [5, 0],
    "the_tuning_that_libcamera_reads_is_linear": {
        "ce_enable": 0,
        "gamma_curve": [0, 0, 65535, 65535],
    },
    "the_gpio_driver_runs": [0, 1, False, "GpioError"],
}


def run_stories(libraries, path, state_dir):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, path)),
        "RPI_LGPIO_REVISION": "d04170",
        STATE_VARIABLE: str(state_dir),
    }
    command = [sys.executable, HERE / "stories.py", libraries]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    if not REAL_LIBRARIES.exists() and not os.environ.get("CI"):
        pytest.skip("`make test` installs the real picamera2 and rpi-lgpio")
    return run_stories("real", [REAL_LIBRARIES, HERE / "beneath"], tmp_path_factory.mktemp("real"))


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    folder = Path(hw_sim.__file__).parent / "stand_ins"
    return run_stories("stand-in", [folder], tmp_path_factory.mktemp("stand-in"))


def test_every_story_ends_alike(real, stand_in):
    assert stand_in["endings"] == real["endings"]


@pytest.mark.parametrize("story", ENDINGS)
def test_the_real_library_behaves_as_the_drivers_assume(real, story):
    assert real["endings"][story] == ENDINGS[story]


def test_the_stand_ins_offer_nothing_that_the_real_libraries_lack(real, stand_in):
    assert len(stand_in["interface"]) > 25
    for name, offered in stand_in["interface"].items():
        if isinstance(offered, int):
            assert offered == real["interface"][name], name
        else:
            assert set(offered) <= set(real["interface"][name]), name
