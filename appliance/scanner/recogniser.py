"""Hold the gallery, and answer placements in the kiosk's mode."""

from appliance.biometrics.matching.decision import Decision
from appliance.biometrics.matching.enrolment import merge_shots
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.retry import Hint, Retry
from appliance.biometrics.template import NewerTemplateError, Template, TemplateError
from appliance.scanner.limits import Liveness
from appliance.scanner.messages import (
    Decided,
    Enrol,
    EnrolledHand,
    HandsUnreadable,
    MergeShots,
    Mode,
    NotLive,
    Pause,
    Prove,
    Report,
    ShotsMerged,
    ShotTaken,
    Spoof,
    Unusable,
    Verify,
)
from appliance.scanner.sequence import Sequence
from appliance.settings.recognition import Level


class Recogniser:
    def __init__(self, level: Level, liveness: Liveness) -> None:
        self._level = level
        self._liveness = liveness
        self._gallery = Gallery(level)
        self.mode: Mode = Pause(turn=0)

    def add(self, hands: tuple[EnrolledHand, ...]) -> HandsUnreadable | None:
        damaged, too_new = list[str](), list[str]()
        for hand in hands:
            try:
                self._gallery.add(hand.hand_id, hand.person_id, hand.template)
            except TemplateError as error:
                self._gallery.remove(hand.hand_id)
                (too_new if isinstance(error, NewerTemplateError) else damaged).append(hand.hand_id)
        return HandsUnreadable(tuple(damaged), tuple(too_new)) if damaged or too_new else None

    def remove(self, hand_ids: tuple[str, ...]) -> None:
        for hand_id in hand_ids:
            self._gallery.remove(hand_id)

    def merge(self, request: MergeShots) -> ShotsMerged:
        merged = merge_shots([Template.from_bytes(shot) for shot in request.shots])
        if isinstance(merged, Retry):
            return ShotsMerged(request.turn, None)
        owner = self._gallery.owner_of(merged, other_than=request.person_id)
        return ShotsMerged(request.turn, merged.to_bytes(), owner)

    def read(self, sequence: Sequence) -> Report | Hint:
        probe = scan(sequence.picture, enrolling=isinstance(self.mode, Enrol))
        if isinstance(probe, Retry):
            return probe.hint
        objection = self._liveness.objection(sequence)
        if objection:
            return objection if isinstance(objection, Hint) else self.refuse(objection)
        if isinstance(self.mode, Enrol):
            return ShotTaken(self.mode.turn, probe.to_bytes())
        captured_at_s = sequence.shots[-1].frame.started_ns / 1e9
        return Decided(self.mode.turn, self._decide(probe), captured_at_s)

    def refuse(self, spoof: Spoof) -> Report:
        return NotLive(self.mode.turn, spoof)

    def give_up(self, hint: Hint) -> Report:
        return Unusable(self.mode.turn, hint)

    def _decide(self, probe: Template) -> Decision:
        match self.mode:
            case Verify(person_id=person_id):
                return self._gallery.verify(probe, person_id)
            case Prove(person_id=person_id, template=template):
                candidate = Gallery(self._level)
                candidate.add("candidate", person_id, template)
                return candidate.verify(probe, person_id)
        return self._gallery.identify(probe)
