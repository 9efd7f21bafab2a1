"""A simulated door for the length of a `with` block."""

from pathlib import Path
from typing import Self

import psutil

from appliance.admin.client import UnreachableError
from hw_sim.board import Fault
from hw_sim.rig import Rig
from hw_sim.settings import Sections
from hw_sim.visitor import Visitor
from hw_sim.waiting import wait_until
from hw_sim.world import SimulatorError


class Simulator(Visitor):
    """Starts the real daemon on the simulated hardware; `with` waits until it serves.

    `settings` are changes to the simulator's defaults, by section. `log` is a descriptor for the
    daemon's standard error.
    """

    def __init__(self, state_dir: Path, settings: Sections | None = None, log: int | None = None):
        self.rig = Rig(state_dir, settings, log)
        self.state_dir = self.rig.world.state_dir
        super().__init__(state_dir)

    def __enter__(self) -> Self:
        try:
            self.wait_until_serving()
        except BaseException:
            self.rig.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.rig.close()

    def process(self, name: str) -> psutil.Process:
        """`door`, `scanner` or `services`."""
        return wait_until(lambda: self.rig.processes().get(name), f"the {name} process")

    def wait_until_serving(self) -> None:
        wait_until(lambda: self.rig.unit.serving.is_set() or self.rig.failure, "the daemon")
        if self.rig.failure:
            raise SimulatorError(self.rig.failure)

    def wait_for_restart(self, name: str, old: psutil.Process) -> None:
        """Until another process has taken the place of `old` and the daemon serves."""
        wait_until(lambda: self.rig.processes().get(name) not in (None, old), f"a new {name}")
        wait_until(self._answers, "the admin socket")
        self.wait_until_serving()

    def set_fault(self, fault: Fault, present: bool = True) -> None:
        """Returns once it is in force."""
        self.world.set_fault(fault, present)
        wait_until(lambda: (fault in self.world.faults_in_force) == present, "the rig")

    def _answers(self) -> bool:
        try:
            return bool(self.admin("status"))
        except UnreachableError:
            return False
