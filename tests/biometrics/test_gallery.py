import math
from unittest.mock import Mock

import numpy as np
import pytest

from appliance.biometrics.matching import enrolment, ica
from appliance.biometrics.matching import gallery as gallery_module
from appliance.biometrics.matching.comparison import Scores
from appliance.biometrics.matching.decision import Outcome
from appliance.biometrics.matching.enrolment import merge_agreeing, merge_shots
from appliance.biometrics.matching.fusion import (
    claim_threshold,
    fuse,
    likeness,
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


def owners_scores():
    return gallery([0]).candidates(probe(0))[0].parts


@pytest.mark.parametrize("name", ["ridge", "ica", "lem"])
def test_each_method_counts(name):
    weak = Scores(*np.multiply(owners_scores()[:9], 0.4), *owners_scores()[9:])
    assert likeness(weak._replace(**{name: getattr(weak, name) + 0.05})) > likeness(weak) + 0.1


def test_the_evidence_of_a_mark_shuts_the_door_without_a_cliff():
    owner = owners_scores()
    marked = owner._replace(between_lines=0.05, worst_third=-0.1, on_suspect_skin=2)
    scores = fuse(np.linspace(owner, marked, 201))
    assert scores[0] > 9
    assert scores[-1] < claim_threshold(Level.STANDARD)
    assert np.abs(np.diff(scores)).max() < 0.4


def test_a_pose_that_nobody_enrolled_gets_advice():
    hands, shown = gallery([0, 1]), probe(0, pose=Pose.OPEN)
    assert hands.identify(shown).advice is Hint.MAKE_A_FIST
    assert gallery([0], Pose.OPEN).verify(probe(0), "0").advice is Hint.OPEN_THE_HAND
    hands.add("open", "2", enrolled(2, Pose.OPEN))
    assert hands.identify(shown).advice is None
    # Else the advice would tell that the ID is somebody's.
    assert hands.verify(shown, "0").advice is hands.verify(shown, "nobody").advice is None
    hands.remove("open")
    assert hands.identify(shown).advice is Hint.MAKE_A_FIST


def test_hopeless_candidates_are_not_aligned(monkeypatch):
    compare = Mock(wraps=gallery_module.compare)
    monkeypatch.setattr(gallery_module, "compare", compare)
    assert gallery(range(8)).identify(probe(3)).person_id == "3"
    assert compare.call_count <= 2


def test_the_frozen_basis_is_orthonormal():
    basis = ica.basis()
    assert np.abs(basis @ basis.T - np.eye(len(basis))).max() < 0.01
