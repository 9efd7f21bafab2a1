"""Uses and misuses of the Pi's libraries. Run as a program, it prints how each one ends."""

import gc
import inspect
import json
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from appliance.settings.pins import PinSettings
from appliance.settings.scanner import ScannerSettings
from hw_sim.board import Fault
from hw_sim.world import surrounding_world

PATIENT_S = 20
BRIEF_S = 0.1
TAKEN_LINE = 20
STORIES = {}


def story(function):
    STORIES[function.__name__] = function
    return function


def ending(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        return type(error).__name__


@contextmanager
def unplugged():
    surrounding_world().set_fault(Fault.CAMERA_UNPLUGGED)
    yield
    surrounding_world().set_fault(Fault.CAMERA_UNPLUGGED, False)


def configuration(camera, **changes):
    wanted = {
        "main": {"format": "YUV420", "size": (640, 480)},
        "buffer_count": 4,
        "queue": False,
        "controls": {"ExposureTime": 2600, "FrameDurationLimits": (16_667, 16_667)},
    }
    return camera.create_video_configuration(**wanted | changes)


def metadata(camera, **keywords):
    request = camera.capture_request(wait=PATIENT_S, **keywords)
    found = request.get_metadata()
    request.release()
    return found


@contextmanager
def running():
    from picamera2 import Picamera2

    with closing(Picamera2(0)) as camera:
        camera.configure(configuration(camera))
        camera.start()
        yield camera
        camera.cancel_all_and_flush()


@story
def camera_misuse():
    from picamera2 import Picamera2

    with closing(Picamera2(0)) as camera:
        endings = [
            ending(configuration, camera, main={"colour": 1}),
            ending(configuration, camera, buffers=4),
            ending(camera.configure, configuration(camera, sensor={"size": (2304, 1296)})),
            ending(camera.configure, configuration(camera, controls={"LensPosition": 5.0})),
            ending(camera.set_controls, {"AfMode": 0}),
            ending(Picamera2.load_tuning_file, "absent.json"),
            ending(Picamera2.find_tuning_algo, {"version": 2.0, "algorithms": []}, "rpi.contrast"),
            ending(Picamera2, 3),
        ]
    with running() as camera:
        return [*endings, ending(camera.configure, configuration(camera))]


@story
def camera_defaults_and_modes():
    from picamera2 import Picamera2

    with closing(Picamera2(0)) as camera:
        config = camera.create_video_configuration()
        keys = ("size", "bit_depth", "fps", "crop_limits")
        return [
            [config["main"]["format"], config["main"]["size"], config["buffer_count"]],
            [config["queue"], config["controls"]["FrameDurationLimits"]],
            [[mode[key] for key in keys] for mode in camera.sensor_modes],
        ]


@story
def rows_are_padded_and_a_request_is_released_once():
    with running() as camera:
        request = camera.capture_request(wait=PATIENT_S)
        shape, no_stream = request.make_array("main").shape, ending(request.make_array, "lores")
        request.release()
        misuses = [(request.release,), (request.get_metadata,), (request.make_array, "main")]
        return [shape, no_stream, *(ending(*misuse) for misuse in misuses)]


@story
def flush_skips_frames_exposed_too_soon():
    with running() as camera:
        instant_ns = time.monotonic_ns() + 200_000_000
        found = metadata(camera, flush=instant_ns)
        return found["SensorTimestamp"] - 1000 * found["ExposureTime"] >= instant_ns


@story
def controls_come_at_once_before_start_and_late_after():
    with running() as camera:
        first = metadata(camera)["ExposureTime"]
        set_ns = time.monotonic_ns()
        camera.set_controls({"ExposureTime": 5200})
        while (found := metadata(camera))["ExposureTime"] != 5200:
            pass
        return [first, found["SensorTimestamp"] - set_ns >= 5 * 16_667_000]


@story
def held_requests_starve_the_camera():
    with running() as camera:
        held = [camera.capture_request(wait=PATIENT_S) for _ in range(4)]
        starved = ending(camera.capture_request, wait=BRIEF_S)
        camera.cancel_all_and_flush()
        held[0].release()
        return [starved, metadata(camera)["ExposureTime"]]


@story
def a_timed_out_capture_keeps_the_next_buffer():
    with running() as camera:
        held = [camera.capture_request(wait=PATIENT_S) for _ in range(4)]
        starved = ending(camera.capture_request, wait=BRIEF_S)
        held[0].release()
        return [starved, ending(camera.capture_request, wait=3 * BRIEF_S)]


@story
def the_camera_driver_survives_unplugging():
    from appliance.hardware.camera import Camera

    def one_frame():
        with closing(Camera(ScannerSettings(), 2925)) as camera:
            frame = camera.capture(time.monotonic_ns())
            with unplugged():
                lost = ending(lambda: [camera.capture(time.monotonic_ns()) for _ in range(3)])
        return [frame.pixels.shape, frame.exposure_us, camera.period_ns, lost]

    with unplugged():
        absent = ending(one_frame)
    return [absent, one_frame(), ending(Camera, ScannerSettings(tuning_file="absent.json"), 1)]


@story
def descriptors_left_by_failed_opens():
    from picamera2 import Picamera2

    from appliance.hardware.camera import Camera

    def descriptors():
        gc.collect()
        return len(list(Path("/proc/self/fd").iterdir()))

    def left_by_five(*call):
        ending(*call)
        before = descriptors()
        for _ in range(5):
            ending(*call)
        return descriptors() - before

    return [left_by_five(Picamera2, 3), left_by_five(Camera, ScannerSettings(camera=3), 2925)]


@story
def the_tuning_that_libcamera_reads_is_linear():
    from picamera2 import Picamera2

    from appliance.hardware.camera import Camera

    with closing(Camera(ScannerSettings(), 2925)):
        (camera,) = Picamera2._cm.cms.cameras
        return Picamera2.find_tuning_algo(camera.tuning, "rpi.contrast")


@story
def gpio_misuse():
    from RPi import GPIO

    endings = [ending(GPIO.setup, 17, GPIO.OUT), ending(GPIO.setmode, 3)]
    GPIO.setmode(GPIO.BCM)
    GPIO.setup(5, GPIO.IN, pull_up_down=GPIO.PUD_UP)
    GPIO.setup(17, GPIO.OUT, initial=GPIO.HIGH)
    endings += [
        [GPIO.input(5), GPIO.input(17)],
        ending(GPIO.setmode, GPIO.BOARD),
        ending(GPIO.setup, 54, GPIO.OUT),
        ending(GPIO.setup, 22, 7),
        ending(GPIO.setup, 22, GPIO.OUT, pull_up_down=GPIO.PUD_UP),
        ending(GPIO.setup, 22, GPIO.IN, initial=GPIO.LOW),
        ending(GPIO.setup, 22, GPIO.IN, pull_up_down=1),
        ending(GPIO.setup, TAKEN_LINE, GPIO.OUT, initial=GPIO.LOW),
        ending(GPIO.output, 5, True),
        ending(GPIO.input, 22),
    ]
    GPIO.cleanup(17)
    endings.append(ending(GPIO.output, 17, True))
    GPIO.cleanup()
    return [*endings, ending(GPIO.input, 5)]


@story
def the_gpio_driver_runs():
    from RPi import GPIO

    from appliance.hardware.gpio import ContactLine, OutputLine

    with closing(OutputLine(17)) as relay, closing(ContactLine(5)) as contact:
        levels = [GPIO.input(17)]
        relay.set(True)
        return [*levels, GPIO.input(17), contact.is_closed(), ending(OutputLine, TAKEN_LINE)]


def interface():
    """The constants, and each function's parameters, by dotted name."""
    import picamera2
    from RPi import GPIO

    found = {}
    for owner in (picamera2.Picamera2, picamera2.CompletedRequest, GPIO):
        for name, member in inspect.getmembers(owner):
            label = f"{owner.__name__}.{name}"
            if name.startswith("_") and name != "__init__":
                continue
            if isinstance(member, int) and name != "LINES":
                found[label] = member
            elif inspect.isfunction(member) and member.__module__.startswith(("picamera2", "RPi")):
                found[label] = list(inspect.signature(member).parameters)
    return found


def main(libraries):
    world = surrounding_world()
    world.wire_up(PinSettings())
    if libraries == "real":
        import real_picamera2

        real_picamera2.load(str(Path(world.state_dir, "home")))
    with world.claim(TAKEN_LINE):
        endings = {name: tell() for name, tell in STORIES.items()}
        print(json.dumps({"endings": endings, "interface": interface()}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
