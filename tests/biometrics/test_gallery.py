import math
from unittest.mock import Mock

import numpy as np
import pytest

from appliance.biometrics.matching import enrolment, ica
from appliance.biometrics.matching import gallery as gallery_module
from appliance.biometrics.matching.decision import Outcome
from appliance.biometrics.matching.enrolment import merge_agreeing, merge_shots
from appliance.biometrics.matching.fusion import (
    CALIBRATION,
    claim_threshold,
    fuse,
    search_threshold,
)
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pose import Pose
from appliance.biometrics.retry import Hint, Retry
from appliance.settings.recognition import Level
from tests.biometrics.hands import enrolled, gallery, probe


@pytest.mark.parametrize("pose", Pose)
def test_knows_its_people_and_no_others(pose):
    hands = gallery(range(4), pose)
    names = [hands.identify(probe(person, pose=pose)).person_id for person in range(8)]
    assert names == ["0", "1", "2", "3", None, None, None, None]


def test_works_from_no_hands_and_from_one():
    assert Gallery().identify(probe(0)).outcome is Outcome.NO_MATCH
    assert gallery([0]).identify(probe(0)).hand_id == "hand 0"


def test_two_people_with_one_hand_are_refused_unless_they_give_an_id():
    hands = gallery([0, 1])
    hands.add("copy", "other", enrolled(0))
    decision = hands.identify(probe(0))
    assert (decision.outcome, decision.person_id) == (Outcome.AMBIGUOUS, None)
    assert hands.verify(probe(0), "0").outcome is Outcome.MATCH


def test_one_person_may_match_twice():
    hands = gallery([0])
    hands.add("again", "0", enrolled(0))
    assert hands.identify(probe(0)).person_id == "0"


def test_an_id_needs_that_persons_hand():
    hands = gallery([0, 1])
    outcomes = [hands.verify(probe(0), person).outcome for person in ("0", "1", "nobody")]
    assert outcomes == [Outcome.MATCH, Outcome.NO_MATCH, Outcome.NO_MATCH]


def test_a_hand_short_of_the_gallerys_threshold_is_asked_for_its_id(monkeypatch):
    hands = gallery([0, 1])
    score = hands.identify(probe(0)).score
    monkeypatch.setattr(gallery_module, "search_threshold", lambda *_: score + 0.1)
    decision = hands.identify(probe(0))
    assert (decision.outcome, decision.person_id) == (Outcome.NEEDS_ID, None)


def test_removal_forgets_one_hand_and_keeps_the_rest():
    hands = gallery(range(4))
    hands.remove("hand 1")
    hands.remove("never there")
    hands.add("hand 0", "0", enrolled(4))
    names = [hands.identify(probe(person)).person_id for person in range(5)]
    assert names == [None, None, "2", "3", "0"]
    assert set(hands.hand_ids) == {"hand 0", "hand 2", "hand 3"}


def test_finds_a_hand_past_several_batches_of_others():
    hands = gallery([0])
    for number in range(400):
        hands.add(f"filler {number}", "filler", enrolled(1 + number % 3))
    hands.add("last", "4", enrolled(4))
    assert [hands.identify(probe(person)).person_id for person in (0, 4, 5)] == ["0", "4", None]


def test_enrolment_learns_whose_hand_it_already_is():
    hands = gallery([0, 1])
    assert hands.owner_of(probe(0), other_than="1") == "0"
    assert hands.owner_of(probe(0), other_than="0") is None


def test_shots_of_two_hands_do_not_merge():
    shots = [probe(1, 0), probe(0, 0), probe(0, 1)]
    assert merge_shots(shots) == Retry(Hint.SHOTS_DISAGREE)
    assert [members for _, members in merge_agreeing(shots)] == [[1, 2], [0]]


def test_many_shots_are_each_compared_with_a_few_and_none_is_lost(monkeypatch):
    compare = Mock(wraps=enrolment.compare)
    monkeypatch.setattr(enrolment, "compare", compare)
    monkeypatch.setattr(enrolment, "MAX_REFERENCES", 2)
    shots = [probe(0, 0), probe(0, 1), probe(2), probe(3), probe(1, 0), probe(1, 1), probe(1, 2)]
    assert [members for _, members in merge_agreeing(shots)] == [[4, 5, 6], [0, 1], [2], [3]]
    assert compare.call_count == 2 * len(shots) - 2


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize("hands", [1, 5, 100, 10_000])
def test_two_tries_against_every_hand_stay_within_the_level(level, hands):
    for threshold in (search_threshold(level, hands), claim_threshold(level, hands)):
        assert 2 * hands * 10**-threshold <= level.stranger_rate * (1 + 1e-9)


def test_the_default_is_one_stranger_in_ten_thousand():
    assert gallery([0]).level.stranger_rate == 1e-4
    assert search_threshold(Level.STANDARD, 1000) == pytest.approx(7 + math.log10(2))


def test_every_score_counts_and_doubt_shuts_the_door():
    base = fuse([0.3, 0.3, 0.3, 0, 0])
    assert all(fuse([0.3, 0.3, 0.3, 0, 0] + 0.1 * step) > base for step in np.eye(5)[:3])
    assert fuse([CALIBRATION.fists.one_in_a_thousand] * 3 + [0, 0]) == pytest.approx(3, abs=0.02)
    assert fuse([1, 1, 1, 1, 0]) < claim_threshold(Level.STANDARD)


def test_the_frozen_basis_is_orthonormal():
    basis = ica.basis()
    assert np.abs(basis.T @ basis - np.eye(basis.shape[1])).max() < 0.01
