"""The enrolled hands, and the decision about a probe."""

from collections.abc import KeysView
from typing import NamedTuple

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching import ica
from appliance.biometrics.matching.comparison import Scores, compare
from appliance.biometrics.matching.decision import Decision, Outcome
from appliance.biometrics.matching.fusion import claim_threshold, fuse, search_threshold
from appliance.biometrics.matching.poses import PosedProbe
from appliance.biometrics.template import Template
from appliance.settings.recognition import Level

SHORTLIST_BASE = 8
HANDS_A_SHORTLIST_PLACE = 250
_ENCODING_BATCH = 128


class _Hand(NamedTuple):
    hand_id: str
    person_id: str
    template: bytes


class Candidate(NamedTuple):
    score: float
    hand_id: str
    person_id: str
    parts: Scores


class Gallery:
    def __init__(self, level: Level = Level.STANDARD) -> None:
        self.level = level
        self._hands: list[_Hand] = []
        self._rows: dict[str, int] = {}
        self._codes = np.zeros((_ENCODING_BATCH, ica.basis().shape[1]), np.float32)
        self._unencoded: list[Template] = []

    def __len__(self) -> int:
        return len(self._hands)

    @property
    def hand_ids(self) -> KeysView[str]:
        return self._rows.keys()

    def add(self, hand_id: str, person_id: str, template: bytes) -> None:
        """Enrol a hand, in place of any with the same ID."""
        parsed = Template.from_bytes(template)
        self.remove(hand_id)
        self._rows[hand_id] = len(self._hands)
        self._hands.append(_Hand(hand_id, person_id, template))
        self._unencoded.append(parsed)
        if len(self._unencoded) == _ENCODING_BATCH:
            self._encoded()

    def remove(self, hand_id: str) -> None:
        if hand_id not in self._rows:
            return
        codes = self._encoded()
        row, last = self._rows.pop(hand_id), self._hands.pop()
        if last.hand_id != hand_id:
            self._hands[row], self._rows[last.hand_id], codes[row] = last, row, codes[-1]
        codes[-1] = 0

    def identify(self, probe: Template) -> Decision:
        """Decide on the hand alone. The threshold allows for two tries a placement, no more."""
        ranked = self.shortlist(probe)
        threshold = search_threshold(self.level, len(self))
        if len({one.person_id for one in ranked if one.score >= threshold}) > 1:
            return _decision(Outcome.AMBIGUOUS, ranked, threshold)
        if ranked and claim_threshold(self.level) <= ranked[0].score < threshold:
            return _decision(Outcome.NEEDS_ID, ranked, threshold)
        return _match_or_not(ranked, threshold)

    def verify(self, probe: Template, person_id: str) -> Decision:
        """Decide on ID + hand."""
        rows = [row for row, hand in enumerate(self._hands) if hand.person_id == person_id]
        return _match_or_not(self._ranked(probe, rows), claim_threshold(self.level, len(rows)))

    def owner_of(self, template: Template, *, other_than: str) -> str | None:
        """The other person whose enrolled hand this is, if there is one."""
        threshold = search_threshold(Level.STANDARD, len(self))
        matches = (one for one in self.shortlist(template) if one.score >= threshold)
        return next((one.person_id for one in matches if one.person_id != other_than), None)

    def shortlist(self, probe: Template) -> list[Candidate]:
        """The hands that ICA ranks highest, compared in full, best first."""
        length = SHORTLIST_BASE + len(self) // HANDS_A_SHORTLIST_PLACE
        return self._ranked(probe, None, length)

    def candidates(self, probe: Template) -> list[Candidate]:
        """Every hand compared in full, best first."""
        return self._ranked(probe, None)

    def _ranked(
        self, probe: Template, rows: list[int] | None, length: int | None = None
    ) -> list[Candidate]:
        posed = PosedProbe(probe)
        codes = self._encoded()
        cosines, poses = ica.search(posed, codes if rows is None else codes[rows])
        candidates = []
        for index in np.argsort(-cosines)[:length].tolist():
            hand = self._hands[index if rows is None else rows[index]]
            parts = compare(posed, Template.from_bytes(hand.template), cosines[index], poses[index])
            candidates.append(Candidate(float(fuse(parts)), hand.hand_id, hand.person_id, parts))
        return sorted(candidates, reverse=True)

    def scores(self, probe: Template) -> dict[str, float]:
        return {one.hand_id: one.score for one in self.candidates(probe)}

    def _encoded(self) -> Array:
        """Every hand's ICA code. New hands are encoded in batches, which starts a door sooner."""
        count = len(self._hands)
        if self._unencoded:
            if count > len(self._codes):
                self._codes = np.pad(self._codes, ((0, count // 2 + _ENCODING_BATCH), (0, 0)))
            self._codes[count - len(self._unencoded) : count] = ica.encode(self._unencoded)
            self._unencoded.clear()
        return self._codes[:count]


def _match_or_not(ranked: list[Candidate], threshold: float) -> Decision:
    matched = bool(ranked) and ranked[0].score >= threshold
    return _decision(Outcome.MATCH if matched else Outcome.NO_MATCH, ranked, threshold)


def _decision(outcome: Outcome, ranked: list[Candidate], threshold: float) -> Decision:
    if not ranked:
        return Decision(outcome, threshold=threshold)
    best = ranked[0]
    person_id, hand_id = (best.person_id, best.hand_id) if outcome is Outcome.MATCH else (None,) * 2
    return Decision(outcome, person_id, hand_id, best.score, threshold, best.parts.by_name())
