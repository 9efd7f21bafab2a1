"""The fitted models' numbers, as package data. `veingate-sim fit` makes them."""

import json
from functools import cache
from typing import Any

from appliance.biometrics.network import DATA

Model = dict[str, Any]


@cache
def fitted(name: str) -> Model:
    return json.loads((DATA / f"{name}.json").read_text())
