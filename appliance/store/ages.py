"""How old things are, by the time that the device has run, which no setting of the clock moves."""

import json
import threading
from contextlib import suppress
from pathlib import Path

from appliance.store.files import write_whole

FILE_NAME = "ages.json"
_SLACK_S = 120
_MAX_JUMPS = 1000


class Ages:
    """Remembers each jump of the wall clock against the running time.

    A time without power looks like a jump forwards, so it is not counted.
    """

    def __init__(self, state: Path, uptime_s: float, last_known_s: float) -> None:
        self._path = state / FILE_NAME
        self._lock = threading.Lock()
        run_s = 0.0
        # From which running time on the wall clock was how far ahead of it.
        self._leads = [(0.0, last_known_s)] if last_known_s else []
        with suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads(self._path.read_bytes())
            leads = [(float(since_s), float(lead_s)) for since_s, lead_s in saved["leads"]]
            run_s, self._leads = float(saved["run_s"]), leads
        self._run_at_boot_s = run_s - uptime_s

    def note(self, now_s: float, uptime_s: float) -> None:
        run_s = self._run_at_boot_s + uptime_s
        with self._lock:
            if not self._leads or abs(now_s - run_s - self._leads[-1][1]) > _SLACK_S:
                self._leads.append((run_s, now_s - run_s))
            if len(self._leads) > _MAX_JUMPS:
                self._leads[:2] = [(0.0, min(lead_s for _, lead_s in self._leads[:2]))]

    def save(self, uptime_s: float) -> None:
        with self._lock, suppress(OSError):
            saved = {"run_s": self._run_at_boot_s + uptime_s, "leads": self._leads}
            write_whole(self._path, json.dumps(saved))

    def older_than(self, age_s: float, now_s: float, uptime_s: float) -> float:
        """A wall time such that nothing stamped before it can be younger than `age_s`."""
        self.note(now_s, uptime_s)
        then_s = self._run_at_boot_s + uptime_s - age_s
        with self._lock:
            ends_s = [since_s for since_s, _ in self._leads[1:]] + [float("inf")]
            since = [
                lead for (_, lead), end in zip(self._leads, ends_s, strict=True) if end > then_s
            ]
        return min(now_s - age_s, then_s + min(since))
