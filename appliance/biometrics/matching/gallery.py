"""The enrolled hands, and the decision about a probe."""

from collections import Counter
from collections.abc import KeysView
from typing import NamedTuple

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching import ica
from appliance.biometrics.matching.comparison import Scores, compare
from appliance.biometrics.matching.decision import Decision, Outcome
from appliance.biometrics.matching.fusion import claim_threshold, fuse, search_threshold
from appliance.biometrics.matching.poses import PosedProbe
from appliance.biometrics.pose import Pose
from appliance.biometrics.retry import Hint
from appliance.biometrics.template import Template
from appliance.settings.recognition import Level

SHORTLIST_BASE = 12
HANDS_A_SHORTLIST_PLACE = 200
MOST_ALIGNED = 8
HOPEFUL_COSINE = 0.28
# Until a hand matches, some with a lower cosine are aligned too. Such a match is a weak one, so
# fewer are tried in a large gallery, whose threshold it would miss.
FEWEST_LONG_SHOTS = 2
HANDS_A_LONG_SHOT_LESS = 100
_ENCODING_BATCH = 128
_OTHER_POSE = {Pose.FIST: Hint.OPEN_THE_HAND, Pose.OPEN: Hint.MAKE_A_FIST}


class _Hand(NamedTuple):
    hand_id: str
    person_id: str
    template: bytes
    pose: Pose
    redrawn: bool = False
    """Its line edge map is drawn anew when it is first compared, which spares the start."""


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
        self._codes = np.zeros((_ENCODING_BATCH, len(ica.basis())), np.float32)
        self._poses = Counter[Pose]()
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
        self._hands.append(_Hand(hand_id, person_id, template, parsed.pose))
        self._poses[parsed.pose] += 1
        self._unencoded.append(parsed)
        if len(self._unencoded) == _ENCODING_BATCH:
            self._encoded()

    def remove(self, hand_id: str) -> None:
        if hand_id not in self._rows:
            return
        codes = self._encoded()
        self._poses[self._hands[self._rows[hand_id]].pose] -= 1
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
            # Faint veins cannot be mended on the spot, and an ID will do.
            advice = None if probe.seen.advice is Hint.FAINT_VEINS else probe.seen.advice
            return _decision(Outcome.NEEDS_ID, ranked, threshold, advice)
        return self._match_or_not(probe, ranked, threshold)

    def verify(self, probe: Template, person_id: str) -> Decision:
        """Decide on ID + hand."""
        rows = [row for row, hand in enumerate(self._hands) if hand.person_id == person_id]
        posed = PosedProbe(probe)
        found = [
            one._replace(row=rows[one.row]) for one in ica.search(posed, self._encoded()[rows])
        ]
        threshold = claim_threshold(self.level, len(rows))
        return self._match_or_not(probe, self._ranked(posed, found), threshold)

    def owner_of(self, template: Template, *, other_than: str) -> str | None:
        """The other person whose enrolled hand this is, if there is one."""
        threshold = search_threshold(Level.STANDARD, len(self))
        matches = (one for one in self.shortlist(template) if one.score >= threshold)
        return next((one.person_id for one in matches if one.person_id != other_than), None)

    def shortlist(self, probe: Template) -> list[Candidate]:
        """The hands that ICA ranks highest, compared in full, best first."""
        posed = PosedProbe(probe)
        found = ica.search(posed, self._encoded(), shortlist_length(len(self)))
        enough, candidates = claim_threshold(self.level), list[Candidate]()
        long_shots = max(FEWEST_LONG_SHOTS, MOST_ALIGNED - len(self) // HANDS_A_LONG_SHOT_LESS)
        for rank, one in enumerate(found[:MOST_ALIGNED]):
            matched = any(candidate.score >= enough for candidate in candidates)
            if one.cosine < HOPEFUL_COSINE and (matched or rank >= long_shots):
                break
            candidates += self._ranked(posed, [one])
        return sorted(candidates, reverse=True)

    def candidates(self, probe: Template) -> list[Candidate]:
        """Every hand compared in full, best first."""
        posed = PosedProbe(probe)
        return self._ranked(posed, ica.search(posed, self._encoded()))

    def _ranked(self, probe: PosedProbe, found: list[ica.Found]) -> list[Candidate]:
        candidates = []
        for one in found:
            hand = self._hands[one.row]
            if not hand.redrawn:
                template = Template.from_bytes(hand.template).redrawn().to_bytes()
                hand = self._hands[one.row] = hand._replace(template=template, redrawn=True)
            parts = compare(probe, Template.from_bytes(hand.template), one)
            candidates.append(Candidate(float(fuse(parts)), hand.hand_id, hand.person_id, parts))
        return sorted(candidates, reverse=True)

    def _match_or_not(self, probe: Template, ranked: list[Candidate], threshold: float) -> Decision:
        if ranked and ranked[0].score >= threshold:
            return _decision(Outcome.MATCH, ranked, threshold)
        # Judged on the whole gallery, since one person's pose would show that their ID exists.
        wrong_pose = self._hands and not self._poses[probe.pose]
        advice = _OTHER_POSE[probe.pose] if wrong_pose else probe.seen.advice
        return _decision(Outcome.NO_MATCH, ranked, threshold, advice)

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


def shortlist_length(hands: int) -> int:
    return SHORTLIST_BASE + hands // HANDS_A_SHORTLIST_PLACE


def _decision(
    outcome: Outcome, ranked: list[Candidate], threshold: float, advice: Hint | None = None
) -> Decision:
    if not ranked:
        return Decision(outcome, threshold=threshold, advice=advice)
    best = ranked[0]
    person_id, hand_id = (best.person_id, best.hand_id) if outcome is Outcome.MATCH else (None,) * 2
    return Decision(
        outcome, person_id, hand_id, best.score, threshold, best.parts.by_name(), advice
    )
