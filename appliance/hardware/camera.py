"""The camera, through picamera2: linear grey frames with a known exposure, and no endless wait."""

import json
import math
import os
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import libcamera
import numpy as np
from numpy.typing import NDArray
from picamera2 import Picamera2

from appliance.errors import VeingateError
from appliance.settings.scanner import ScannerSettings

FRAME_SIZE = (640, 480)
FRAME_RATE = 60
# The full field of view of the Pi's own cameras comes at 40 frames a second or more.
MIN_FRAME_RATE = 39
CAPTURE_TIMEOUT_S = 1.0
# Past this, gain takes over: a longer exposure would cost a frame at each change of light.
MAX_EXPOSURE_TIME_US = 8000
LINEAR_TONE = {"ce_enable": 0, "gamma_curve": [0, 0, 65535, 65535]}
CHECK_CABLE = "switch off and reseat the camera cable at both ends"


class CameraError(VeingateError):
    pass


@dataclass(frozen=True)
class Frame:
    """Grey levels are proportional to light times `exposure_us`, which includes all gain."""

    pixels: NDArray[np.uint8]
    exposure_us: float
    started_ns: int


class Camera:
    """Runs from construction until `close`. After a `CameraError`, close it and make another."""

    def __init__(self, settings: ScannerSettings, exposure_us: float) -> None:
        self._last_start_ns = 0
        with ExitStack() as cleanup:
            try:
                self._device = _open(settings)
                cleanup.callback(self.close)
                self._start(settings, exposure_us)
            except (RuntimeError, IndexError, OSError) as error:
                raise CameraError(f"the camera does not start ({error}): {CHECK_CABLE}") from error
            cleanup.pop_all()

    @property
    def model(self) -> str:
        return str(self._device.camera_properties["Model"])

    def set_exposure(self, exposure_us: float) -> None:
        """Takes effect about seven frames later; each frame says what it really had."""
        gain = max(self._min_gain, exposure_us / MAX_EXPOSURE_TIME_US)
        self._device.set_controls({"ExposureTime": round(exposure_us / gain), "AnalogueGain": gain})

    def next_exposure_ns(self, not_before_ns: int) -> int:
        """Predict when an exposure next begins, so that a light need not come on sooner."""
        return not_before_ns + (self._last_start_ns - not_before_ns) % self.period_ns

    def capture(self, exposed_after_ns: int) -> Frame:
        """The next frame whose exposure began after that `time.monotonic_ns()`."""
        try:
            request = self._device.capture_request(wait=CAPTURE_TIMEOUT_S, flush=exposed_after_ns)
        except TimeoutError as error:
            raise CameraError(f"the camera sends no frames: {CHECK_CABLE}") from error
        try:
            metadata, planes = request.get_metadata(), request.make_array("main")
        finally:
            request.release()
        started_ns = metadata["SensorTimestamp"] - 1000 * metadata["ExposureTime"]
        self._last_start_ns = started_ns
        # A timestamp from another clock would let picamera2's own test pass any frame.
        if not exposed_after_ns <= started_ns <= time.monotonic_ns():
            raise CameraError("the camera's timestamps are wrong: upgrade python3-picamera2")
        gain = metadata["AnalogueGain"] * metadata["DigitalGain"]
        width, height = self._device.stream_configuration("main")["size"]
        return Frame(planes[:height, :width], metadata["ExposureTime"] * gain, started_ns)

    def close(self) -> None:
        # A capture that timed out is still queued; picamera2 asks for this before closing.
        self._device.cancel_all_and_flush()
        self._device.close()

    def _start(self, settings: ScannerSettings, exposure_us: float) -> None:
        mode = _widest_mode(self._device.sensor_modes)
        period_us = math.ceil(1e6 / min(FRAME_RATE, mode["fps"]))
        self.period_ns = 1000 * period_us
        self._device.configure(
            self._device.create_video_configuration(
                main={"format": "YUV420", "size": FRAME_SIZE},
                sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
                colour_space=libcamera.ColorSpace.Sycc(),
                buffer_count=4,
                queue=False,
            )
        )
        # Giving an exposure and colour gains is what turns their automatic control off.
        wanted = {
            "FrameDurationLimits": (period_us, period_us),
            "ColourGains": (1.0, 1.0),
            "Sharpness": 0.0,
            # The Pi 5's temporal denoising would blend frames of different lighting.
            "NoiseReductionMode": libcamera.controls.draft.NoiseReductionModeEnum.Off,
            "AfMode": libcamera.controls.AfModeEnum.Manual,
            "LensPosition": 1000 / settings.focus_distance_mm,
        }
        advertised = self._device.camera_controls
        self._device.set_controls({name: wanted[name] for name in wanted if name in advertised})
        self._min_gain = advertised["AnalogueGain"][0]
        self.set_exposure(exposure_us)
        self._device.start()


class _Device(Picamera2):
    """Tidies up after a failed open, which is tried again for as long as the fault lasts."""

    def __init__(self, number: int, tuning_path: str) -> None:
        try:
            super().__init__(number, tuning=tuning_path)
        except (RuntimeError, IndexError):
            # Only a successful close forgets the list of cameras and closes this pipe.
            Picamera2._cm._cms = None
            if not self.is_open:
                os.close(self.notifyme_w)
            raise


def _open(settings: ScannerSettings) -> _Device:
    # libcamera reads the tuning when it first lists the cameras, so nothing may list them sooner.
    # The file is kept in memory, so that a full card does not keep the camera from starting.
    with tempfile.NamedTemporaryFile("w", suffix=".json", dir="/dev/shm") as file:
        json.dump(_linear_tuning(settings.tuning_file), file)
        file.flush()
        return _Device(settings.camera, file.name)


def _linear_tuning(name: str) -> dict[str, Any]:
    try:
        tuning = Picamera2.load_tuning_file(name)
        Picamera2.find_tuning_algo(tuning, "rpi.contrast").update(LINEAR_TONE)
    except (RuntimeError, OSError, ValueError, LookupError, AttributeError, StopIteration) as error:
        raise CameraError(
            f"{name} is missing or is no tuning file with rpi.contrast: correct scanner.tuning_file"
        ) from error
    return dict(tuning)


def _widest_mode(modes: list[dict[str, Any]]) -> dict[str, Any]:
    usable = [
        mode
        for mode in modes
        if mode.get("fps", 0) >= MIN_FRAME_RATE and mode["size"][1] >= FRAME_SIZE[1]
    ]
    if not usable:
        raise CameraError(
            f"the camera has no mode of 480 rows at {MIN_FRAME_RATE} frames a second: "
            "fit one from the build guide"
        )
    return max(usable, key=lambda mode: (mode["crop_limits"][3], mode["fps"]))
