"""The limits that liveness holds a hand to: the simulator's until the device is commissioned."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from appliance.biometrics.retry import Hint
from appliance.scanner.liveness import measure_signs
from appliance.scanner.messages import LivenessState, Spoof
from appliance.scanner.sequence import Sequence
from appliance.store.files import write_whole

LIMITS_FILE = "liveness.json"
SPARE_FILE = "liveness.spare.json"
MIN_SAMENESS = 0.4
LOWEST_RELIEF_LIMIT = 0.08
HIGHEST_AMBIENT_LIMIT = 0.6


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    version: Literal[1]
    max_ambient: float = Field(gt=0, le=HIGHEST_AMBIENT_LIMIT)
    min_relief: float = Field(ge=LOWEST_RELIEF_LIMIT)


DEFAULT_LIMITS = Limits(version=1, max_ambient=0.45, min_relief=0.11)


class Liveness:
    def __init__(self, enabled: bool, state_dir: Path) -> None:
        self.enabled = enabled
        self._paths = (state_dir / LIMITS_FILE, state_dir / SPARE_FILE)
        saved = [_read(path) for path in self._paths]
        self.limits = next(filter(None, saved), DEFAULT_LIMITS)
        self.damaged = not any(saved) and any(map(os.path.lexists, self._paths))
        """The defaults may be looser than what was lost, so they are not used."""
        if any(saved) and saved[0] != saved[1]:
            with suppress(OSError):
                self.commission(self.limits)

    @property
    def state(self) -> LivenessState:
        if not self.enabled:
            return LivenessState.OFF
        if self.limits is DEFAULT_LIMITS:
            return LivenessState.NOT_COMMISSIONED
        return LivenessState.COMMISSIONED

    @property
    def max_ambient(self) -> float:
        return self.limits.max_ambient if self.enabled else math.inf

    def objection(self, sequence: Sequence) -> Hint | Spoof | None:
        signs = measure_signs(sequence)
        # A swap between frames cannot be told from a shaking hand, so it is a retry.
        if signs.sameness < MIN_SAMENESS:
            return Hint.HOLD_STILL
        if self.enabled and signs.relief < self.limits.min_relief:
            return Spoof.FLAT
        return None

    def commission(self, limits: Limits) -> None:
        for path in self._paths:
            write_whole(path, limits.model_dump_json())
        self.limits, self.damaged = limits, False


def _read(path: Path) -> Limits | None:
    try:
        return Limits.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
