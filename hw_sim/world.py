"""The simulated hardware around the daemon: pins, contacts, the heartbeat gate, faults.

It lives in files under the state folder, so it outlives the daemon and any process can join it.
"""

import fcntl
import os
import random
import shutil
import time
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from appliance.errors import VeingateError
from hw_sim.board import EDGES_KEPT, Fault, Line, map_board

if TYPE_CHECKING:
    from appliance.settings.pins import PinSettings

STATE_VARIABLE = "VEINGATE_SIM_STATE"
GATE_HOLD_NS = 410_000_000
"""The slowest that the build guide's gate opens the relay after the heartbeat's last rise."""
GATED = ("relay", "left_ring", "right_ring")
FAULT_SLOTS = {fault: slot for slot, fault in enumerate(Fault)}


class SimulatorError(VeingateError):
    pass


class Wire(IntEnum):
    SOUND = 0
    CUT = 1
    BOUNCING = 2


@dataclass(frozen=True)
class PinReading:
    level: int
    """What reaches the load: the gate and the pull-down resistors have had their say."""
    rises: int


class World:
    def __init__(self, state_dir: Path) -> None:
        self.state_dir = state_dir.absolute()
        self.folder = self.state_dir / "world"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.runtime = self.folder / "run"
        """Stands for the folder in memory that systemd gives the daemon."""
        self.board_secret = self.folder / "board-secret"
        self._board = map_board(self.folder / "board")
        self._lines: list[Line] = list(self._board.lines)

    @classmethod
    def existing(cls, state_dir: Path) -> "World":
        if not (state_dir / "world" / "board").exists():
            raise SimulatorError(f"no simulator has run in {state_dir}; start `veingate-sim run`")
        return cls(state_dir)

    def is_running(self) -> bool:
        """Whether a rig keeps a daemon running here."""
        return (self.folder / "rig").exists() and _is_locked(self.folder / "rig")

    def boot(self) -> None:
        """Empty the memory, and let the board offer its secret."""
        shutil.rmtree(self.runtime, ignore_errors=True)
        self.runtime.mkdir(mode=0o700)
        if not self.board_secret.exists():
            self.board_secret.write_bytes(os.urandom(32))

    def wire_up(self, pins: "PinSettings") -> None:
        """Connect the loads and the contacts where the settings expect them."""
        contacts = {wiring.pin: wiring.normally for wiring in pins.inputs.values()}
        names = {number: name for name, number in pins.outputs.items()}
        names |= {wiring.pin: name for name, wiring in pins.inputs.items()}
        for number, line in enumerate(self._lines):
            line.name = names.get(number, "").encode()
            line.is_contact = number in contacts
            line.normally_closed = contacts.get(number) == "closed"
            (self.folder / f"line-{number}").touch()

    @property
    def numbers(self) -> dict[str, int]:
        """The BCM number of each named pin."""
        return {line.name.decode(): number for number, line in enumerate(self._lines) if line.name}

    def pins(self) -> dict[str, PinReading]:
        return {name: self.pin(name) for name in self.numbers}

    def pin(self, name: str) -> PinReading:
        number = self._number(name)
        line = self._lines[number]
        rises = (line.edges + 1) // 2
        if line.is_contact:
            return PinReading(self.read(number), rises)
        driven = self.has(Fault.NO_STRICT_GPIOD) or self._is_claimed(number)
        powered = name not in GATED or self._gate_is_open()
        return PinReading(int(line.edges % 2 and driven and powered), rises)

    def edges(self, name: str) -> list[tuple[int, int]]:
        """The latest edges that were driven, oldest first, as (`time.monotonic_ns()`, level)."""
        line = self._lines[self._number(name)]
        count, times_ns = line.edges, line.edge_times_ns[:]
        first = max(0, count - EDGES_KEPT + 1)
        return [(times_ns[edge % EDGES_KEPT], 1 - edge % 2) for edge in range(first, count)]

    def set_input(self, name: str, active: bool) -> None:
        """Open or shut the door, press or release the button, raise or clear an alarm."""
        line = self._contact(name)
        line.active = active
        self._record(line, active == line.normally_closed)

    def is_active(self, name: str) -> bool:
        return self._contact(name).active

    def set_wire(self, name: str, wire: Wire) -> None:
        self._contact(name).wire = wire

    def has(self, fault: Fault) -> bool:
        return self._board.faults[FAULT_SLOTS[fault]]

    def set_fault(self, fault: Fault, present: bool = True) -> None:
        self._board.faults[FAULT_SLOTS[fault]] = present

    @property
    def faults(self) -> frozenset[Fault]:
        return frozenset(fault for fault in Fault if self.has(fault))

    @property
    def faults_in_force(self) -> frozenset[Fault]:
        """The faults as the rig last applied them; those of the disk and the cable need it."""
        return frozenset(f for f, slot in FAULT_SLOTS.items() if self._board.faults_in_force[slot])

    @faults_in_force.setter
    def faults_in_force(self, faults: frozenset[Fault]) -> None:
        self._board.faults_in_force[:] = [fault in faults for fault in Fault]

    @property
    def clock_offset_s(self) -> float:
        """How far the daemon's wall clock is ahead of the real one."""
        return self._board.clock_offset_s

    @clock_offset_s.setter
    def clock_offset_s(self, offset_s: float) -> None:
        self._board.clock_offset_s = offset_s

    def claim(self, number: int) -> BinaryIO | None:
        """Own a line until the result is closed or the process ends; None if it is taken."""
        if self._is_claimed(number):
            return None
        claim = (self.folder / f"line-{number}").open("rb")
        fcntl.flock(claim, fcntl.LOCK_EX)
        if not self.has(Fault.NO_STRICT_GPIOD):
            self.drive(number, False)  # The kernel let go of it when its last owner ended.
        return claim

    def drive(self, number: int, high: bool) -> None:
        line = self._lines[number]
        if not line.is_contact:
            self._record(line, high)

    def read(self, number: int, pulled_up: bool = True) -> int:
        line = self._lines[number]
        if not line.is_contact:
            return line.edges % 2 if line.name else int(pulled_up)
        closed = line.active != line.normally_closed and line.wire != Wire.CUT
        if line.wire == Wire.BOUNCING or not (closed or pulled_up):
            return random.getrandbits(1)
        return int(not closed)

    @staticmethod
    def _record(line: Line, high: bool) -> None:
        if line.edges % 2 != high:
            line.edge_times_ns[line.edges % EDGES_KEPT] = time.monotonic_ns()
            line.edges += 1

    def _gate_is_open(self) -> bool:
        if self.has(Fault.NO_GATE):
            return True
        now_ns = time.monotonic_ns()
        return any(
            high and now_ns - at_ns < GATE_HOLD_NS for at_ns, high in self.edges("heartbeat")
        )

    def _is_claimed(self, number: int) -> bool:
        return _is_locked(self.folder / f"line-{number}")

    def _number(self, name: str) -> int:
        wanted = name.encode()
        for number, line in enumerate(self._lines):
            if line.name == wanted:
                return number
        raise SimulatorError(f"nothing is wired as {name}; the pins are {', '.join(self.numbers)}")

    def _contact(self, name: str) -> Line:
        line = self._lines[self._number(name)]
        if not line.is_contact:
            raise SimulatorError(f"{name} is an output")
        return line


def _is_locked(path: Path) -> bool:
    with path.open("rb") as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@cache
def surrounding_world() -> World:
    """The world of a process that runs on the stand-ins."""
    return World(Path(os.environ[STATE_VARIABLE]))
