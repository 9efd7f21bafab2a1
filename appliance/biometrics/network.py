"""The small networks that find a hand and its skin. `veingate-sim train` makes them."""

import threading
from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from appliance.biometrics.arrays import Array

DATA = files("appliance.biometrics") / "data"
_running = threading.Lock()  # A network keeps its input and its layers' outputs.


def run_network(name: str, channels: Array) -> Array:
    with _running:
        network = _load(name)
        network.setInput(channels[None])
        return network.forward()[0].copy()


@cache
def _load(name: str) -> cv2.dnn.Net:
    return cv2.dnn.readNetFromONNX(np.frombuffer((DATA / f"{name}.onnx").read_bytes(), np.uint8))
