"""The part of picamera2 0.3.38 that the driver uses, on the simulated world, with its traps.

Rows are padded, controls arrive late, unreleased requests starve the camera, a timed-out
capture keeps the next buffer, a failed open leaves a descriptor behind, and the list of cameras
and their tuning is read only once.
"""

import json
import os
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from libcamera import ColorSpace

from appliance.biometrics.arrays import Array
from hw_sim.board import Fault
from hw_sim.optics.scene import FRAME_SIZE
from hw_sim.optics.stream import CONTROL_RANGES, SENSOR_MODES, Stream, stock_tuning
from hw_sim.world import surrounding_world

ROW_ALIGNMENT = 256
PADDING_LEVEL = 255


class _CameraManager:
    def __init__(self) -> None:
        self._cms: SimpleNamespace | None = None

    @property
    def cms(self) -> SimpleNamespace:
        if self._cms is None:
            path = os.environ.get("LIBCAMERA_RPI_TUNING_FILE")
            tuning = json.loads(Path(path).read_text()) if path else stock_tuning()
            unplugged = surrounding_world().has(Fault.CAMERA_UNPLUGGED)
            self._cms = SimpleNamespace(
                cameras=[] if unplugged else [SimpleNamespace(tuning=tuning)]
            )
        return self._cms


class CompletedRequest:
    def __init__(self, request: tuple[Array, dict[str, Any]], picam2: "Picamera2") -> None:
        self._request: tuple[Array, dict[str, Any]] | None = request
        self._picam2 = picam2

    def get_metadata(self) -> dict[str, Any]:
        assert self._request is not None
        return dict(self._request[1])

    def make_array(self, name: str) -> Array:
        if name != "main" or self._request is None:
            raise RuntimeError(f"Stream {name!r} is not defined")
        luma, stream = self._request[0], self._picam2.stream_configuration()
        height, width = luma.shape
        planes = np.full((height * 3 // 2, stream["stride"]), PADDING_LEVEL, np.uint8)
        planes[:height, :width] = luma
        return planes

    def release(self) -> None:
        if self._request is None:
            raise RuntimeError("CompletedRequest: lock now has negative ref_count")
        self._request = None
        self._picam2._requests_held -= 1


class Picamera2:
    _cm = _CameraManager()

    @staticmethod
    def load_tuning_file(tuning_file: str, dir: str | None = None) -> dict[str, Any]:
        path = Path(dir or "/", tuning_file)
        if path.is_file():
            return dict(json.loads(path.read_text()))
        if dir is None and tuning_file.startswith(("imx", "ov")):
            return stock_tuning()
        raise RuntimeError("Tuning file not found")

    @staticmethod
    def find_tuning_algo(tuning: dict[str, Any], name: str) -> Any:
        if tuning.get("version", 1) == 1:
            return tuning[name]
        return next(algorithm for algorithm in tuning["algorithms"] if name in algorithm)[name]

    def __init__(self, camera_num: int = 0, *, tuning: str | None = None) -> None:
        os.environ["LIBCAMERA_RPI_TUNING_FILE"] = tuning or ""
        self.notifyme_w = os.open(os.devnull, os.O_WRONLY)
        self.is_open = False
        cameras = self._cm.cms.cameras
        if camera_num >= len(cameras):
            raise RuntimeError(f"No camera number {camera_num} found")
        self._tone = self.find_tuning_algo(cameras[camera_num].tuning, "rpi.contrast")
        self.camera_properties = {"Model": "simulated"}
        self.camera_controls = dict(CONTROL_RANGES)
        self.sensor_modes = [dict(mode) for mode in SENSOR_MODES]
        self._config: dict[str, Any] = {}
        self._controls: dict[str, Any] = {}
        self._stream: Stream | None = None
        self._requests_held = 0
        self._stuck_jobs = 0
        self.is_open = True

    def create_video_configuration(
        self,
        main: dict[str, Any] = {},  # noqa: B006
        *,
        colour_space: ColorSpace | None = None,
        buffer_count: int = 6,
        controls: dict[str, Any] = {},  # noqa: B006
        queue: bool = True,
        sensor: dict[str, Any] = {},  # noqa: B006
    ) -> dict[str, Any]:
        if bad := main.keys() - {"format", "size", "stride", "preserve_ar"}:
            raise ValueError(f"Bad key {bad.pop()!r}")
        return {
            "main": {"format": "XBGR8888", "size": (1280, 720)} | main,
            "colour_space": colour_space or ColorSpace.Smpte170m(),
            "buffer_count": buffer_count,
            "controls": {"FrameDurationLimits": (33333, 33333)} | controls,
            "queue": queue,
            "sensor": sensor,
        }

    def configure(self, camera_config: Any = None) -> None:
        if self._stream:
            raise RuntimeError("Camera must be stopped before configuring")
        if bad := camera_config["sensor"].keys() - {"bit_depth", "output_size"}:
            raise RuntimeError(f"Unexpected keys {bad} in sensor configuration")
        main = camera_config["main"]
        if type(main["size"]) is not tuple:
            raise RuntimeError("size in main stream should be (width, height)")
        if (main["format"], main["size"], camera_config["queue"]) != ("YUV420", FRAME_SIZE, False):
            raise NotImplementedError("the simulator makes unqueued 640x480 YUV420 streams only")
        stride = -(-main["size"][0] // ROW_ALIGNMENT) * ROW_ALIGNMENT
        self._config = camera_config | {"main": main | {"stride": stride}}
        self._controls = {}
        self.set_controls(camera_config["controls"])

    def stream_configuration(self, name: str = "main") -> dict[str, Any]:
        return dict(self._config[name])

    def set_controls(self, controls: dict[str, Any]) -> None:
        if bad := controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {bad.pop()} is not advertised by libcamera")
        self._controls = self._controls | controls
        if self._stream:
            self._stream.request(self._controls)

    def start(self) -> None:
        self._stream = self._stream or Stream(self._config, self._controls, self._tone)

    def capture_request(self, wait: Any = None, *, flush: Any = None) -> CompletedRequest:
        if wait is not None and not wait:
            raise NotImplementedError("the simulator makes blocking captures only")
        timeout_s = threading.TIMEOUT_MAX / 2 if wait is None or wait is True else wait
        deadline_ns = time.monotonic_ns() + int(timeout_s * 1e9)
        after_ns = time.monotonic_ns() if flush is True else flush or 0
        starved = self._requests_held + self._stuck_jobs >= self._config["buffer_count"]
        frame = None
        if self._stream and not starved:
            frame = self._stream.next_frame(after_ns, deadline_ns)
        if frame is None:
            time.sleep(max(deadline_ns - time.monotonic_ns(), 0) / 1e9)
            self._stuck_jobs += 1
            raise TimeoutError
        self._requests_held += 1
        return CompletedRequest(frame, self)

    def cancel_all_and_flush(self) -> None:
        self._stuck_jobs = 0

    def close(self) -> None:
        if not self.is_open:
            return
        while self._stream and surrounding_world().has(Fault.CAMERA_HUNG):
            time.sleep(0.1)
        self._stream = None
        self._cm._cms = None
        self.is_open = False
        os.close(self.notifyme_w)
