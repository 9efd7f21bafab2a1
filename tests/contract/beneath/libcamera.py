"""A camera for the real picamera2 to drive: libcamera's requests and buffers, with grey frames.

It shares the simulator's sensor modes and fault switches, and none of its stand-in's logic.
"""

import json
import os
import threading
import time
import weakref
from collections import deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from pathlib import Path
from types import SimpleNamespace

from hw_sim.board import Fault
from hw_sim.optics.stream import CONTROL_RANGES, SENSOR_MODES
from hw_sim.world import surrounding_world

Id = namedtuple("Id", "name type", defaults=[None])
Range = namedtuple("Range", "min max default")
ControlType = Enum("ControlType", "Rectangle Size")
StreamRole = Enum("StreamRole", "StillCapture Raw VideoRecording Viewfinder")
Status = Enum("Status", "Complete Success Valid Adjusted Invalid")
CameraConfiguration = FrameMetadata = SimpleNamespace(Status=Status)
SensorConfiguration = SimpleNamespace
PixelFormat = str
SENSOR_LAG_FRAMES = 3


class Names:
    def __init__(self, make, **given):
        self.__dict__.update(given, make=make)

    def __getattr__(self, name):
        return self.make(name)


Orientation = Names(str)
controls = Names(
    Id,
    AfModeEnum=IntEnum("AfMode", "Manual Auto Continuous", start=0),
    draft=SimpleNamespace(
        NoiseReductionModeEnum=IntEnum("Mode", "Off Fast HighQuality Minimal ZSL", start=0)
    ),
)


@dataclass
class Size:
    width: int
    height: int


@dataclass
class Rectangle:
    x: int
    y: int
    width: int
    height: int


class Transform:
    def __init__(self, other=None, hflip=0, vflip=0, transpose=0):
        self.hflip, self.vflip, self.transpose = hflip, vflip, transpose
        self.__dict__.update(vars(other) if other else {})

    def __str__(self):
        return str(vars(self))


class ColorSpace:
    YcbcrEncoding = Range = Names(str)

    def __init__(self, kind):
        self.primaries = self.transferFunction = self.ycbcrEncoding = self.range = str(kind)

    def __str__(self):
        return self.range

    Sycc = staticmethod(lambda: ColorSpace("sycc"))
    Smpte170m = staticmethod(lambda: ColorSpace("smpte170m"))
    Rec709 = staticmethod(lambda: ColorSpace("rec709"))
    Raw = staticmethod(lambda: ColorSpace("raw"))


_libcamera = SimpleNamespace(ColorSpace=ColorSpace, Transform=Transform)


@dataclass(eq=False)
class Request:
    cookie: int
    buffers: dict = field(default_factory=dict)
    controls: dict = field(default_factory=dict)
    status = Status.Complete
    Status = Status

    def add_buffer(self, stream, buffer):
        self.buffers[stream] = buffer

    def set_control(self, control, value):
        self.controls[control] = value

    def reuse(self):
        self.controls = {}


class Configuration(list):
    at = list.__getitem__

    def validate(self):
        for stream in self:
            stream.stride = -(-stream.size.width // 256) * 256
            stream.frame_size = stream.stride * stream.size.height * 3 // 2
        return Status.Adjusted


class Camera:
    id = "/base/i2c/sensor"

    def __init__(self, ready, wake_fd):
        tuning = os.environ.get("LIBCAMERA_RPI_TUNING_FILE")
        self.tuning = tuning and json.loads(Path(tuning).read_text())
        self.properties = {Id("Model"): "simulated", Id("ColorFilterArrangement"): 0}
        self.controls = {Id(name): Range(*limits) for name, limits in CONTROL_RANGES.items()}
        self._ready, self._wake_fd = ready, wake_fd
        self._queued = deque()

    def acquire(self):
        pass

    release = acquire

    def generate_configuration(self, roles):
        sizes = [Size(*mode["size"]) for mode in SENSOR_MODES]
        formats = SimpleNamespace(pixel_formats=["SBGGR10_CSI2P"], sizes=lambda _: sizes)
        return Configuration(SimpleNamespace(formats=formats, stream=object()) for _ in roles)

    def configure(self, config):
        size = config.sensor_config.output_size.to_tuple()
        mode = next(mode for mode in SENSOR_MODES if mode["size"] == size)
        crop = Rectangle(*mode["crop_limits"])
        self.controls[Id("ScalerCrop")] = Range(crop, crop, crop)
        self.controls[Id("FrameDurationLimits")] = Range(1e6 / mode["fps"], 220_000, 33_333)

    def create_request(self, cookie):
        return Request(cookie)

    def queue_request(self, request):
        self._queued.append(request)

    def start(self, initial):
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, args=[initial], daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping.set()
        self._thread.join()
        self._queued.clear()

    def _run(self, active):
        period_s = active[Id("FrameDurationLimits")][0] / 1e6
        on_the_way = deque([{}] * SENSOR_LAG_FRAMES)
        while not self._stopping.is_set():
            timestamp_ns = time.monotonic_ns()
            time.sleep(period_s)
            if self._queued and not surrounding_world().has(Fault.CAMERA_UNPLUGGED):
                request = self._queued.popleft()
                on_the_way.append(request.controls)
                active = active | on_the_way.popleft()
                request.metadata = {
                    Id("SensorTimestamp"): timestamp_ns,
                    Id("ExposureTime"): active.get(Id("ExposureTime"), 20_000),
                    Id("AnalogueGain"): active.get(Id("AnalogueGain"), 1.0),
                    Id("DigitalGain"): 1.0,
                }
                self._ready.append(request)
                os.write(self._wake_fd, b"\0")


class CameraManager:
    """As in the real binding, it lives while it is referred to, and lists cameras once."""

    _instance = staticmethod(lambda: None)

    @classmethod
    def singleton(cls):
        manager = cls._instance() or cls()
        cls._instance = weakref.ref(manager)
        return manager

    def __init__(self):
        self.event_fd, self._wake_fd = os.pipe()
        self._ready = deque()
        unplugged = surrounding_world().has(Fault.CAMERA_UNPLUGGED)
        self.cameras = [] if unplugged else [Camera(self._ready, self._wake_fd)]

    def __del__(self):
        os.close(self.event_fd)
        os.close(self._wake_fd)

    def get_ready_requests(self):
        os.write(self._wake_fd, b"\0")
        os.read(self.event_fd, 4096)
        return [self._ready.popleft() for _ in range(len(self._ready))]
