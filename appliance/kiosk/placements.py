"""The guided placements of one hand, up to a proven template. Nothing is stored here."""

from dataclasses import dataclass, replace

from appliance.access.door_messages import Cue
from appliance.access.person import Person
from appliance.biometrics.matching.decision import Outcome
from appliance.biometrics.retry import Hint
from appliance.kiosk.prompts import PAUSED, Dialogue, Prompt, chosen
from appliance.kiosk.view import Screen, View
from appliance.scanner.messages import (
    Decided,
    Enrol,
    MergeShots,
    Mode,
    NotLive,
    Prove,
    ShotsMerged,
    ShotTaken,
    Unusable,
)

ROUNDS = 2
PROVING_TRIES = 2
MAX_FAINT = 3
MAX_UNUSABLE = 8


class UnreadableError(Exception):
    """The scanner gets no lasting pattern from this hand."""


class PinPreferredError(Exception):
    pass


@dataclass
class HandTakenError(Exception):
    owner_id: str


class Placements:
    def __init__(self, person: Person, side: str, shots: int, other_hand: bytes | None) -> None:
        """`other_hand` is a shot of the hand that was enrolled just before, if any."""
        self._person = person
        self._wanted = shots
        self._other_hand = other_hand
        self._view = View(Screen.PLACE, side=side, steps=shots + 1, choices=("pin_instead",))
        self._note = ""
        self._cue: Cue | None = Cue.ACCEPTED
        self._hints: list[Hint | None] = []
        self.shots: list[bytes] = []

    def proven_template(self) -> Dialogue[bytes]:
        for _ in range(ROUNDS):
            yield from self._take_shots()
            merged = yield from self._merge(*self.shots)
            if merged.owner:
                raise HandTakenError(merged.owner)
            if merged.template is None:
                self._retry(Hint.SHOTS_DISAGREE)
            elif (yield from self._prove(merged.template)):
                return merged.template
            else:
                self._retry("start_over")
        raise UnreadableError

    def _take_shots(self) -> Dialogue[None]:
        self.shots = []
        while len(self.shots) < self._wanted:
            shot = yield from self._place(Screen.PLACE, Enrol(0))
            assert isinstance(shot, ShotTaken)
            if (yield from self._is_other_hand(shot.template)):
                self._retry("same_hand")
            else:
                self.shots.append(shot.template)

    def _is_other_hand(self, shot: bytes) -> Dialogue[bool]:
        if self.shots or self._other_hand is None:
            return False
        return (yield from self._merge(self._other_hand, shot)).template is not None

    def _prove(self, template: bytes) -> Dialogue[bool]:
        for _ in range(PROVING_TRIES):
            answer = yield from self._place(Screen.PROVE, Prove(0, self._person.id, template))
            assert isinstance(answer, Decided)
            if answer.decision.outcome is Outcome.MATCH:
                return True
            self._retry(answer.decision.advice or "not_proven")
        return False

    def _place(self, screen: Screen, mode: Mode) -> Dialogue[ShotTaken | Decided]:
        while True:
            self._view = replace(self._view, screen=screen, step=len(self.shots), note=self._note)
            event = yield Prompt(self._view, mode, self._cue)
            self._cue = None
            if isinstance(event, ShotTaken | Decided):
                self._note, self._cue = "", Cue.ACCEPTED
                return event
            if isinstance(event, Unusable | NotLive):
                self._count(event.hint if isinstance(event, Unusable) else None)
            elif chosen(self._view, event):
                raise PinPreferredError

    def _count(self, hint: Hint | None) -> None:
        self._hints.append(hint)
        if self._hints.count(Hint.FAINT_VEINS) >= MAX_FAINT or len(self._hints) >= MAX_UNUSABLE:
            raise UnreadableError
        self._retry(hint or "not_live")

    def _merge(self, *shots: bytes) -> Dialogue[ShotsMerged]:
        prompt = Prompt(self._view, PAUSED, request=MergeShots(0, self._person.id, shots))
        while not isinstance(event := (yield prompt), ShotsMerged):
            pass
        return event

    def _retry(self, note: str) -> None:
        self._note, self._cue = note, Cue.RETRY
