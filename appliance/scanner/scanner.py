"""The scanner's round: obey the services, take a look, and scan what has been placed."""

import itertools
import time
from collections.abc import Callable

from appliance.biometrics.retry import Hint
from appliance.hardware.rings import RINGS, Light
from appliance.scanner import messages
from appliance.scanner.capture import capture
from appliance.scanner.checks import check_optics
from appliance.scanner.commissioning import Commissioning, Exam
from appliance.scanner.exposure import IDLE_EXPOSURE_US
from appliance.scanner.health import Watch
from appliance.scanner.limits import HIGHEST_AMBIENT_LIMIT, LIMITS_FILE, Liveness
from appliance.scanner.look import Look
from appliance.scanner.messages import Check, Fault, Report
from appliance.scanner.placement import Placement, Task
from appliance.scanner.process import ScannerConfig
from appliance.scanner.recogniser import Recogniser
from appliance.scanner.strobe import Strobe

# One for each ring, so that a dead ring does not look like a lifted hand.
EMPTY_LOOKS_TO_LEAVE = 2


class Scanner:
    def __init__(
        self, config: ScannerConfig, send: Callable[[Report], None], catch_up: Callable[[], None]
    ) -> None:
        """`catch_up` passes each waiting command to `obey`."""
        self._send = send
        self._catch_up = catch_up
        self._liveness = Liveness(config.settings.liveness, config.state_dir)
        self._recogniser = Recogniser(config.level, self._liveness)
        self._commissioning = Commissioning(self._liveness)
        self._watch = Watch()
        self._next_ring = itertools.cycle(RINGS)
        self._placement: Placement | None = None
        self._empty_looks = 0
        self._exam: Exam | None = None
        self._health: messages.Health | None = None

    def obey(self, command: messages.Command) -> None:
        match command:
            case messages.AddHands():
                if unreadable := self._recogniser.add(command.hands):
                    self._send(unreadable)
            case messages.RemoveHands():
                self._recogniser.remove(command.hand_ids)
            case messages.MergeShots():
                self._send(self._recogniser.merge(command))
            case messages.Mode():
                self._settle()
                self._recogniser.mode = command
            case messages.Examine():
                self._begin(Exam(command, self._commissioning))

    def look(self, strobe: Strobe) -> None:
        look = Look(strobe.shoot(Light.OFF), strobe.shoot(next(self._next_ring)))
        self._watch.observe(look)
        self._report_health(self._watch.faults)
        if self._exam and self._exam.check is Check.OPTICS:
            self._report(self._exam.report(*check_optics(strobe)))
        elif self._exam and time.monotonic() > self._exam.deadline_s:
            self._report(self._exam.failure("nothing was placed", "try again"))
        if look.reflects or (look.glows and not self._watch.glow_is_stray):
            self._attend(strobe, look)
            return
        strobe.expose(IDLE_EXPOSURE_US)
        # Glare hides a hand that is still there, which must not earn it a second decision.
        self._empty_looks += not look.dazzled
        if self._placement and self._empty_looks >= EMPTY_LOOKS_TO_LEAVE:
            self._settle()
            self._placement = None
            self._send(messages.HandLeft())

    def blinded(self, fault: Fault, reason: str) -> None:
        """No look could be taken."""
        self._settle()
        self._report_health(self._watch.faults | {fault: reason})
        if self._exam:
            detail, _, remedy = reason.rpartition(": ")
            self._report(self._exam.failure(detail, remedy))

    def _attend(self, strobe: Strobe, look: Look) -> None:
        self._empty_looks = 0
        if self._placement is None:
            self._placement = Placement(self._report)
            # The kiosk would wait in vain for the answer to a placement that a check takes.
            if not self._exam:
                self._send(messages.HandArrived())
        if not self._placement.wants_scan(look):
            return
        if not self._exam:
            self._placement.preview(look)
        if self._task is None:
            return
        # Commissioning must not be held to the limit that it is about to set.
        max_ambient = HIGHEST_AMBIENT_LIMIT if self._exam else self._liveness.max_ambient
        captured = Hint.TOO_DARK if self._watch.dead_rings else capture(strobe, look, max_ambient)
        # A mode or an erasure that came during the capture must govern its answer.
        self._catch_up()
        if self._task and self._placement.wants_scan(look):
            self._placement.take(captured, self._task, look)

    @property
    def _task(self) -> Task | None:
        if self._exam and self._exam.takes_placement:
            return self._exam
        if self._liveness.damaged and self._liveness.enabled:
            return None
        return None if isinstance(self._recogniser.mode, messages.Pause) else self._recogniser

    def _begin(self, exam: Exam) -> None:
        self._settle()
        if self._exam:
            self._report(self._exam.failure("another check was started", "try again"))
        if exam.check is Check.PRINT and not self._commissioning.hands:
            self._report(exam.failure("no real hand seen yet", "run 'commission hand' first"))
            return
        self._exam = exam
        # What was laid down before the command has had the door's answer, but not the check's.
        if self._placement and exam.takes_placement:
            self._placement = Placement(self._report)

    def _settle(self) -> None:
        if self._placement:
            self._placement.settle()

    def _report(self, report: Report) -> None:
        if isinstance(report, messages.Examined):
            # However the check ended, what was placed for it must not go on to open the door.
            if self._placement and self._exam and self._exam.takes_placement:
                self._placement.close()
            self._exam = None
        self._send(report)

    def _report_health(self, faults: dict[Fault, str]) -> None:
        if self._liveness.damaged:
            faults[Fault.LIMITS] = (
                f"{LIMITS_FILE} is damaged, so no hand is read: run 'commission hand' again"
            )
        health = messages.Health(faults, self._liveness.state)
        if health != self._health:
            self._health = health
            self._send(health)
