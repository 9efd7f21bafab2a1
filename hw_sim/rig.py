"""The live parts of the world: the service manager, the serial cable, the disk, network time."""

import fcntl
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Event, Thread
from typing import BinaryIO

import psutil

from appliance.settings.file import load_settings
from hw_sim.board import Fault
from hw_sim.clock_helper import ClockHelper
from hw_sim.disk import limit_writes
from hw_sim.optics.stage import Stage
from hw_sim.serial_cable import SerialCable
from hw_sim.settings import Sections, write_settings
from hw_sim.unit import STOP_TIMEOUT_S, Unit
from hw_sim.waiting import wait_until
from hw_sim.world import SimulatorError, World

TURN_S = 0.05


class Rig:
    """Runs the daemon from construction until `close`.

    `changes` rewrite the settings file; without them a file that exists is kept. `log` is a
    descriptor for the daemon's standard error.
    """

    def __init__(self, state_dir: Path, changes: Sections | None = None, log: int | None = None):
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.world = World(state_dir)
        self.failure: str | None = None
        """Why the daemon ended before it had ever served."""
        self._stopping = Event()
        with ExitStack() as cleanup:
            self._take_over(cleanup.enter_context((self.world.folder / "rig").open("wb")))
            settings_file = self.world.state_dir / "settings.toml"
            if changes is not None or not settings_file.exists():
                write_settings(settings_file, changes or {})
            self.settings = load_settings(settings_file)
            self.world.boot()
            self.world.wire_up(self.settings.pins)
            Stage(self.world.state_dir).lift()
            links = self.world.folder / "uart", self.world.state_dir / "console"
            self._cable = cleanup.enter_context(closing(SerialCable(*links)))
            helper = cleanup.enter_context(closing(ClockHelper(self.world)))
            self.unit = Unit(settings_file, self.world, helper.address, log)
            for work in (self._carry_bytes, self._tend_daemon):
                thread = Thread(target=work, name=work.__name__, daemon=True)
                thread.start()
                cleanup.callback(thread.join)
            cleanup.callback(self._stopping.set)
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def processes(self) -> dict[str, psutil.Process]:
        """Those of `door`, `scanner` and `services` that run now."""
        found = {}
        with suppress(psutil.Error):
            if daemon := self.unit.process:
                found["door"] = psutil.Process(daemon.pid)
                for child in found["door"].children():
                    command = " ".join(child.cmdline())
                    found |= {n: child for n in ("scanner", "services") if f".{n}_main" in command}
        return found

    def _take_over(self, lock: BinaryIO) -> None:
        def locked() -> bool:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            return True

        try:
            wait_until(locked, "an earlier simulator to stop", STOP_TIMEOUT_S / 2)
        except SimulatorError:
            raise SimulatorError(f"a simulator already runs in {self.world.state_dir}") from None

    def _carry_bytes(self) -> None:
        while not self._stopping.is_set():
            self._cable.plug(not self.world.has(Fault.SERIAL_UNPLUGGED))
            self._cable.carry(TURN_S)

    def _tend_daemon(self) -> None:
        has_served, applied = False, None
        with closing(self.unit):
            while not self._stopping.is_set():
                if (faults := self.world.faults) != applied:
                    self._apply(faults)
                    applied = faults
                status = self.unit.tend(TURN_S)
                has_served |= self.unit.serving.is_set()
                if status is not None and status > 0 and not has_served:
                    self.failure = f"the daemon failed to start, with status {status}"
                    return

    def _apply(self, faults: frozenset[Fault]) -> None:
        if services := self.processes().get("services"):
            with suppress(ProcessLookupError):
                limit_writes(services.pid, faults)
        synced = self.world.folder / "clock-synced"
        if Fault.NO_NETWORK_TIME in faults:
            synced.unlink(missing_ok=True)
        else:
            synced.touch()
        self.world.faults_in_force = faults
