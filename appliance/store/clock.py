"""Whether the wall clock can be believed.

A Pi with no battery wakes up with a plausible but wrong time. The clock counts only after the
network, a battery clock or an admin has vouched for it, and only until it jumps.
"""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from appliance.settings.store import StoreSettings
from appliance.store.ages import Ages
from appliance.store.files import write_whole

MAX_JUMP_S = 120
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_FORMAT = 1


class Clock(Protocol):
    def now_s(self) -> float:
        """The wall time, or the best guess at it while `doubt` has a reason."""

    def doubt(self) -> str | None:
        """Why the time cannot be trusted, or None."""


class SystemClock:
    """For a computer whose time someone else looks after."""

    def now_s(self) -> float:
        return time.time()

    def doubt(self) -> str | None:
        return None


def _uptime_s() -> float:
    # Unlike the monotonic clock this counts a suspend, which would otherwise look like a jump.
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class DeviceClock:
    def __init__(
        self,
        state: Path,
        settings: StoreSettings,
        wall_s: Callable[[], float] | None = None,
        uptime_s: Callable[[], float] = _uptime_s,
    ) -> None:
        self._path = state / "clock.json"
        self._synced_file = state / settings.clock_synced_file
        self._wall_s = wall_s or (lambda: time.time())
        self._uptime_s = uptime_s
        self._boot = _read(_BOOT_ID)
        self._lock = threading.Lock()
        # The wall time at boot, as last vouched for.
        self._boot_time_s: float | None = None
        self._last_sync_ns: int | None = None
        self._high_water_s = 0.0
        self._started_s = uptime_s()
        with suppress(ValueError, LookupError, TypeError):
            saved = json.loads(_read(self._path))
            self._high_water_s = float(saved["high_water_s"])
            if saved["boot"] == self._boot:
                self._boot_time_s = float(saved["boot_time_s"])
                self._last_sync_ns = saved["last_sync_ns"]
        self._ages = Ages(state, uptime_s(), self._high_water_s)
        has_battery = self._follows_battery_clock(state / settings.clock_rtc_file)
        # A flat battery gives an early date; one before the last known time is no witness.
        earliest_s = max(self._high_water_s, Path(__file__).stat().st_mtime) - MAX_JUMP_S
        if self._boot_time_s is None and has_battery and self._wall_s() >= earliest_s:
            self.vouch()
        self._ages.note(self.now_s(), uptime_s())

    def now_s(self) -> float:
        if self.doubt() is None:
            return self._wall_s()
        if self._boot_time_s is not None:
            return self._boot_time_s + self._uptime_s()
        return max(self._wall_s(), self._high_water_s + self._uptime_s() - self._started_s)

    def doubt(self) -> str | None:
        self._follow_network()
        if self._boot_time_s is None:
            return "it has not been set since the device started"
        jump_s = self._wall_s() - self._uptime_s() - self._boot_time_s
        if abs(jump_s) > MAX_JUMP_S:
            return f"it jumped by {jump_s / 60:+,.0f} minutes"
        return None

    def older_than(self, age_s: float) -> float:
        """Whatever was stamped before this time is that old, however the clock has been set."""
        return self._ages.older_than(age_s, self.now_s(), self._uptime_s())

    def vouch(self) -> None:
        """Take the present wall time as right."""
        self._boot_time_s = self._wall_s() - self._uptime_s()
        self._ages.note(self._wall_s(), self._uptime_s())
        self.save()

    def save(self) -> None:
        """Remember how late it is at the least. A full disk only costs that memory."""
        self._ages.save(self._uptime_s())
        if self._boot_time_s is None:
            return
        content = {
            "format": _FORMAT,
            "boot": self._boot,
            "boot_time_s": self._boot_time_s,
            "last_sync_ns": self._last_sync_ns,
            "high_water_s": self._boot_time_s + self._uptime_s(),
        }
        with self._lock, suppress(OSError):
            write_whole(self._path, json.dumps(content))

    def _follows_battery_clock(self, flag: Path) -> bool:
        """A Pi 5 with no cell raises the flag too: it reads 1970, and the system then moves the
        wall clock up to the time of the last shutdown."""
        try:
            own_s = int(flag.with_name("since_epoch").read_bytes())
        except FileNotFoundError:
            # The flag is not the kernel's, so it is the installer's word.
            own_s = int(self._wall_s())
        except (OSError, ValueError):
            return False
        return _read(flag) == "1" and abs(own_s - self._wall_s()) <= MAX_JUMP_S

    def _follow_network(self) -> None:
        try:
            synced_ns = self._synced_file.stat().st_mtime_ns
        except OSError:
            return
        if synced_ns != self._last_sync_ns and self._wall_s() > synced_ns / 1e9 - MAX_JUMP_S:
            self._last_sync_ns = synced_ns
            self.vouch()


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
