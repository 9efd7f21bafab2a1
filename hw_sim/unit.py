"""Plays systemd's part: `Type=notify`, `WatchdogSec`, `ExecStopPost` and `Restart=always`."""

import os
import select
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from threading import Event

from appliance.daemon.notify import SERVING
from appliance.daemon.runtime import RUNTIME_VARIABLE
from appliance.hardware.time_helper import SOCKET_VARIABLE
from hw_sim.world import STATE_VARIABLE, World

WATCHDOG_S = 3.0
STOP_TIMEOUT_S = 10.0
RESTART_S = 0.5
STAND_INS = Path(__file__).with_name("stand_ins")


class Unit:
    """Use it from one thread: the daemon dies with the thread that started it."""

    def __init__(
        self, settings_file: Path, world: World, time_helper: str, log: int | None
    ) -> None:
        self.serving = Event()
        self.process: subprocess.Popen[bytes] | None = None
        self._settings_file = settings_file
        self._state_dir = world.state_dir
        self._runtime = world.runtime
        self._time_helper = time_helper
        self._log = log
        self._notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._notices.bind("")  # An abstract address, so the state folder's path may be long.
        self._start_at_s = 0.0
        self._patience_s: float | None = None

    def tend(self, timeout_s: float) -> int | None:
        """Wait up to `timeout_s` for news. Return the exit status of a daemon that ended."""
        if self.process is None and time.monotonic() >= self._start_at_s:
            self._start()
        if select.select([self._notices], [], [], timeout_s)[0]:
            self._heed(self._notices.recv(4096).decode().splitlines())
        elif self._patience_s is not None:
            self._patience_s -= timeout_s
        if self.process is None:
            return None
        if self._patience_s is not None and self._patience_s <= 0:
            self.process.kill()
        status = self.process.poll()
        if status is not None:
            self._ended()
        return status

    def close(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.send_signal(signal.SIGCONT)  # As systemd does, in case it was stopped.
            try:
                self.process.wait(STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
            if self.process.returncode:
                self._ended()
        (self._state_dir / "daemon.pid").unlink(missing_ok=True)
        self._notices.close()

    def _start(self) -> None:
        address = "@" + os.fsdecode(self._notices.getsockname()[1:])
        self.process = self._veingate("run", NOTIFY_SOCKET=address)
        draft = self._state_dir / "daemon.pid.new"
        draft.write_text(f"{self.process.pid}\n")
        draft.replace(self._state_dir / "daemon.pid")

    def _heed(self, assignments: list[str]) -> None:
        if "READY=1" in assignments:
            self._patience_s = WATCHDOG_S
        if f"STATUS={SERVING}" in assignments and self.process:
            self.serving.set()
        else:
            self.serving.clear()

    def _ended(self) -> None:
        self.serving.clear()
        self.process = self._patience_s = None
        self._veingate("safe-state").wait()
        while select.select([self._notices], [], [], 0)[0]:
            self._notices.recv(4096)
        self._start_at_s = time.monotonic() + RESTART_S

    def _veingate(self, command: str, **variables: str) -> subprocess.Popen[bytes]:
        folders = [STAND_INS, *filter(None, [os.environ.get("PYTHONPATH")])]
        variables["PYTHONPATH"] = os.pathsep.join(map(str, folders))
        variables[STATE_VARIABLE] = str(self._state_dir)
        variables[RUNTIME_VARIABLE] = str(self._runtime)
        variables[SOCKET_VARIABLE] = self._time_helper
        arguments = [str(os.getpid()), command, "--settings", str(self._settings_file)]
        return subprocess.Popen(
            [sys.executable, "-Pm", "hw_sim.launch", *arguments],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
        )
