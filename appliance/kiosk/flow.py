"""Runs one dialogue at a time between the person, the scanner and the door. No threads here."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace

from appliance.access.door_messages import Cue, Refusal
from appliance.biometrics.matching.decision import Outcome
from appliance.kiosk import enrolling, entering, proofs, withdrawing
from appliance.kiosk.desk import Desk
from appliance.kiosk.endings import ENDINGS, verdict_of
from appliance.kiosk.paces import HANDS
from appliance.kiosk.ports import Scanner
from appliance.kiosk.prompts import PAUSED, Dialogue, Event, Held, LeftError, Prompt
from appliance.kiosk.scanning import Scanning
from appliance.kiosk.view import DIGITS, Display, Key, Screen, Verdict, View
from appliance.scanner.messages import (
    Answer,
    Decided,
    HandArrived,
    Identify,
    NotLive,
    Ready,
    Report,
    ShotsMerged,
    Unusable,
    Verify,
)
from appliance.store.audit import Kind
from appliance.store.errors import StoreError

log = logging.getLogger(__name__)

MAX_DIALOGUE_S = 600.0
"""Pressing keys cannot keep the kiosk for longer."""


class Flow:
    def __init__(self, desk: Desk, scanner: Scanner) -> None:
        self._desk = desk
        self._clock = desk.clock
        self._scanning = Scanning(scanner)
        self._dialogue: Dialogue[View | None] | None = None
        self._prompt: Prompt | None = None
        """The dialogue's question, or the last one's ending; None when idle."""
        self._prompt_until_s = self._dialogue_until_s = 0.0
        self._answers = self._keys = 0
        self._verdict: Verdict | None = None
        self._shown_busy = False

    def display(self) -> Display:
        view = self._prompt.view if self._prompt else self._idle_view()
        if view.screen is Screen.PLEASE_WAIT:
            view = replace(view, wait_s=math.ceil(self._prompt_until_s - self._clock()))
        scanning = self._scanning
        return Display(
            view,
            answers=self._answers,
            verdict=self._verdict,
            keys=self._keys,
            scanner_ready=scanning.ready,
            hand_present=scanning.hand_present,
            hand_answered=scanning.hand_answered,
            outline=scanning.outline,
            hint=scanning.hint,
            hand_wait_s=math.ceil(self._hand_wait_s()),
        )

    def begin(self, dialogue: Dialogue[View | None]) -> None:
        """Start a dialogue in place of the present one."""
        self.cancel()
        self._dialogue = dialogue
        self._dialogue_until_s = self._clock() + MAX_DIALOGUE_S
        self._advance(lambda: next(dialogue))

    def start_enrolment(self, person_id: str, side: str | None, agreed: bool) -> None:
        self.begin(
            enrolling.Sitting(self._desk, self._desk.store.people.get(person_id)).run(side, agreed)
        )

    def show_bar(self, bar: Refusal | None) -> None:
        self._desk.bar = bar

    def cancel(self) -> None:
        if dialogue := self._dialogue:
            self._advance(lambda: dialogue.throw(LeftError()))
        else:
            self._prompt = None

    def press(self, key: str) -> None:
        self._keys += 1
        self._desk.door.cue(Cue.KEY)
        if key == Key.CANCEL:
            self.cancel()
        elif self._dialogue:
            self._send(key)
        elif key == Key.ENROL:
            self.begin(enrolling.with_code(self._desk))
        elif key == Key.WITHDRAW:
            self.begin(withdrawing.withdraw(self._desk))
        elif key == Key.ID or key in DIGITS:
            view = View(Screen.ID, typed=key if key in DIGITS else "")
            self.begin(entering.by_id(self._desk, Prompt(view)))
        else:
            self._prompt = None

    def report(self, report: Report) -> None:
        self._scanning.note(report)
        if isinstance(report, Ready) and self._prompt and self._prompt.request:
            self._scanning.ask(self._prompt.request)
        elif isinstance(report, HandArrived) and not self._dialogue:
            # The last person's welcome is not this one's.
            self._prompt = None
        elif isinstance(report, Answer | ShotsMerged):
            self._take(report)

    def scanner_lost(self) -> None:
        self._scanning.lose()

    def tick(self) -> None:
        """Call after every event, and several times a second."""
        now_s = self._clock()
        if self._dialogue and now_s >= self._dialogue_until_s:
            self.cancel()
        elif self._prompt and now_s >= self._prompt_until_s:
            if self._prompt.hold_s is None:
                self.cancel()
            else:
                self._send(Held())
        self._desk.failures.keep_up()
        mode = (self._prompt and self._prompt.mode) or Identify(0)
        self._scanning.set_mode(PAUSED if self._hand_wait_s() else mode)
        if self._shown_busy != (self._dialogue is not None):
            self._shown_busy = not self._shown_busy
            self._desk.door.show_busy(self._shown_busy)

    def _take(self, report: Answer | ShotsMerged) -> None:
        if not self._scanning.is_current(report):
            # Else pressing Cancel between a hand's two tries would make a guess free.
            if isinstance(report, NotLive | Decided) and not _matches(report):
                proofs.from_hand(self._desk, report)
            # The scanner answers a placement once, so tell the person to place the hand again.
            if isinstance(report, Answer) and self._dialogue:
                self._answer(Cue.RETRY, None)
            elif isinstance(report, Answer):
                self._end(View(Screen.TRY_AGAIN))
        elif self._prompt and self._prompt.mode:
            self._send(report)
        elif isinstance(report, Answer) and self._gives_way_to(report):
            self.begin(entering.by_hand(self._desk, report))
        elif isinstance(report, Answer):
            proofs.from_hand(self._desk, report)  # It is logged and counted like any other.
            self._answer(Cue.RETRY, None)

    def _gives_way_to(self, answer: Answer) -> bool:
        if not (self._dialogue and self._prompt):
            return True
        if _matches(answer):
            return True
        # A sleeve that strays under the scanner must not end the typing of a PIN.
        return self._prompt.yields_to_strangers and not isinstance(answer, Unusable)

    def _send(self, event: Event) -> None:
        if dialogue := self._dialogue:
            self._advance(lambda: dialogue.send(event))

    def _advance(self, step: Callable[[], Prompt]) -> None:
        try:
            prompt = step()
        except StopIteration as stop:
            self._end(stop.value)
        except LeftError:
            self._end(None)
        except StoreError as error:
            self._desk.record(Kind.FAILED, f"out of service: {error}")
            self._end(View(Screen.OUT_OF_SERVICE))
        except Exception:
            # Whatever went wrong with this person, the next must find a working door.
            log.exception("the kiosk could not finish a dialogue")
            self._end(View(Screen.OUT_OF_SERVICE))
        else:
            if prompt is not self._prompt:
                self._show(prompt)

    def _end(self, view: View | None) -> None:
        self._dialogue = self._prompt = None
        if view:
            ending = ENDINGS[view.screen]
            self._show(Prompt(view, cue=ending.cue, patience_s=ending.seconds))

    def _show(self, prompt: Prompt) -> None:
        self._prompt = prompt
        seconds = prompt.hold_s or prompt.patience_s or self._desk.settings.walk_away_s
        self._prompt_until_s = self._clock() + seconds
        self._answer(prompt.cue, prompt.view.screen)
        if prompt.request:
            self._scanning.set_mode(PAUSED)
            self._scanning.ask(prompt.request)

    def _answer(self, cue: Cue | None, screen: Screen | None) -> None:
        if cue:
            self._desk.door.cue(cue)
        if verdict := verdict_of(cue, screen):
            self._answers += 1
            self._verdict = verdict

    def _hand_wait_s(self) -> float:
        """Shots and proving scans open nothing, so they never wait."""
        mode = self._prompt and self._prompt.mode
        guessing = mode is None or isinstance(mode, Identify | Verify)
        return self._desk.failures.wait_s(HANDS) if guessing else 0.0

    def _idle_view(self) -> View:
        if self._desk.bar is Refusal.LOCKDOWN:
            return View(Screen.LOCKDOWN)
        if self._desk.bar or self._desk.store.database.damage:
            return View(Screen.OUT_OF_SERVICE)
        return View(Screen.IDLE if self._scanning.ready else Screen.PIN_ONLY)


def _matches(answer: Answer) -> bool:
    return isinstance(answer, Decided) and answer.decision.outcome is Outcome.MATCH
