"""One stay of something on the scanner, from its arrival to its one answer."""

import time
from collections.abc import Callable
from typing import Protocol

from appliance.biometrics.finding.silhouette import find_silhouette
from appliance.biometrics.matching.decision import Outcome
from appliance.biometrics.retry import Hint, Retry
from appliance.scanner.look import Look, overlap
from appliance.scanner.messages import Decided, NotLive, Preview, Report, Spoof, Unusable
from appliance.scanner.sequence import Sequence
from appliance.scanner.strobe import Shot

STILL_FAILURES = 3
PATIENCE_S = 4.0
UNMOVED_OVERLAP = 0.93


class Task(Protocol):
    """What a placement is for: the kiosk's mode, or a check from the console."""

    def read(self, sequence: Sequence) -> Report | Hint: ...

    def refuse(self, spoof: Spoof) -> Report: ...

    def give_up(self, hint: Hint) -> Report: ...


class Placement:
    def __init__(self, send: Callable[[Report], None]) -> None:
        self._send = send
        self._answered = False
        self._first_refusal: Decided | NotLive | None = None
        self._given_up_on: Shot | None = None
        self._hint: Hint | None = None
        self._failures = 0
        self._first_failure_s: float | None = None

    def wants_scan(self, look: Look) -> bool:
        """After a retry, scanning resumes when the hand is moved."""
        resting = self._given_up_on
        same_ring = resting and resting.light is look.lit.light
        if resting and same_ring and overlap(resting, look.lit) < UNMOVED_OVERLAP:
            self._given_up_on = None
        return not self._answered and self._given_up_on is None

    def preview(self, look: Look) -> None:
        found = find_silhouette(look.lit.small - look.dark.small)
        if isinstance(found, Retry):
            self._send(Preview((), self._hint or found.hint))
        else:
            self._send(Preview(tuple(found.outline()), self._hint))

    def take(self, captured: Sequence | Hint | Spoof, task: Task, look: Look) -> None:
        if isinstance(captured, Spoof):
            # No second try: a film would get another guess at the order of the lights.
            self._answer(task.refuse(captured))
            return
        result = task.read(captured) if isinstance(captured, Sequence) else captured
        if isinstance(result, Hint):
            self._fail(result, task, look)
        elif not (isinstance(result, NotLive | Decided) and _deserves_second_try(result)):
            self._answer(result)
        elif self._first_refusal is None:
            self._first_refusal, self._hint = result, None
        else:
            self._answer(max(result, self._first_refusal, key=_score))

    def settle(self) -> None:
        """Send a refusal that was waiting for its second try, so that none goes unrecorded."""
        if self._first_refusal:
            self._answer(self._first_refusal)

    def close(self) -> None:
        """Scan no more until it is lifted."""
        self._answered, self._first_refusal = True, None

    def _answer(self, report: Report) -> None:
        self.close()
        self._send(report)

    def _fail(self, hint: Hint, task: Task, look: Look) -> None:
        self._hint = hint
        self._failures += hint is not Hint.HOLD_STILL
        self._first_failure_s = self._first_failure_s or time.monotonic()
        waited_s = time.monotonic() - self._first_failure_s
        if self._failures < STILL_FAILURES and waited_s < PATIENCE_S:
            return
        report = self._first_refusal or task.give_up(hint)
        if isinstance(report, Unusable):
            self._given_up_on, self._failures, self._first_failure_s = look.lit, 0, None
            self._send(report)
        else:
            self._answer(report)


def _deserves_second_try(result: NotLive | Decided) -> bool:
    unsure = (Outcome.NO_MATCH, Outcome.NEEDS_ID)
    return isinstance(result, NotLive) or result.decision.outcome in unsure


def _score(refusal: NotLive | Decided) -> float:
    return refusal.decision.score if isinstance(refusal, Decided) else float("-inf")
