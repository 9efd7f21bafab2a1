"""From a hand on the simulated scanner to its one answer, in virtual time."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from appliance.biometrics.matching.decision import Decision, Outcome
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.retry import Hint
from appliance.scanner import messages as m
from hw_sim.optics.scene import Kind, make_scene
from tests.scanner.hands import ADA, STRANGER, admitted, answers, image_of, scene_of, template_of


def scene(image):
    return make_scene(image, Kind.HAND, np.random.default_rng(0))


@pytest.fixture
def verdicts(monkeypatch):
    """Makes the gallery answer from a list, so that tries can be counted."""
    pending = []
    monkeypatch.setattr(Gallery, "identify", lambda gallery, probe: pending.pop(0))
    return pending


def test_one_decision_however_long_the_hand_stays_and_whatever_the_mode(scanner):
    scanner.stage.show(scene_of(ADA))
    scanner.run(10)
    scanner.commands.append(m.Verify(2, "ada"))
    scanner.run(2)
    scanner.stage.lift()
    scanner.run(1)
    story = [type(report) for report in scanner.reports if not isinstance(report, m.Preview)]
    assert story == [m.Ready, m.Health, m.HandArrived, m.Decided, m.HandLeft]
    assert admitted(scanner.latest(m.Decided)) == "ada"
    assert scanner.place(scene_of(ADA)).turn == 2


def test_the_preview_is_an_outline(scanner):
    scanner.place(scene_of(ADA))
    outline = np.array(scanner.latest(m.Preview).outline)
    assert 8 < len(outline) < 200
    assert outline.min() >= 0 and outline.max() <= 1


def test_a_stranger_a_wrong_claim_and_a_removed_hand_are_refused(scanner):
    assert scanner.place(scene_of(STRANGER)).decision.outcome is Outcome.NO_MATCH
    scanner.commands.append(m.Verify(2, "grace"))
    assert scanner.place(scene_of(ADA)).decision.outcome is Outcome.NO_MATCH
    scanner.commands += [m.Identify(3), m.RemoveHands(("ada-R", "never-there"))]
    assert scanner.place(scene_of(ADA)).decision.outcome is Outcome.NO_MATCH


def test_a_paused_scanner_waits_for_its_mode(bare):
    bare.stage.show(scene_of(ADA))
    assert bare.wait_for(m.Answer, 2) is None
    bare.commands.append(m.Identify(7))
    assert bare.wait_for(m.Answer).turn == 7


def test_enrolment_merges_proves_and_finds_a_hand_that_is_taken(scanner):
    scanner.commands.append(m.Enrol(2))
    shots = tuple(scanner.place(scene_of(STRANGER, shot=n, seed=n)).template for n in range(3))
    scanner.commands.append(m.MergeShots(3, "grace", shots))
    merged = scanner.wait_for(m.ShotsMerged)
    assert merged.owner is None
    scanner.commands.append(m.Prove(4, "grace", merged.template))
    assert [admitted(scanner.place(scene_of(who))) for who in (STRANGER, ADA)] == ["grace", None]
    scanner.commands.append(m.MergeShots(5, "grace", (template_of(ADA),)))
    assert scanner.wait_for(m.ShotsMerged).owner == "ada"
    scanner.commands.append(m.MergeShots(6, "grace", (shots[0], template_of(ADA))))
    assert scanner.wait_for(m.ShotsMerged).template is None


def test_a_damaged_template_is_reported_and_the_rest_are_kept(bare):
    hands = (m.EnrolledHand("bad", "x", b"junk"), m.EnrolledHand("ok", "ada", template_of(ADA)))
    newer = m.EnrolledHand("newer", "y", b"VGT\x63" + bytes(99))
    bare.commands += [m.AddHands((*hands, newer)), m.Identify(1)]
    assert admitted(bare.place(scene_of(ADA))) == "ada"
    assert bare.latest(m.HandsUnreadable) == m.HandsUnreadable(("bad",), too_new=("newer",))


@pytest.mark.parametrize(
    ("given", "expected", "unused"),
    [
        ([Outcome.NO_MATCH, Outcome.MATCH], Outcome.MATCH, 0),
        ([Outcome.NO_MATCH, Outcome.NO_MATCH, Outcome.MATCH], Outcome.NO_MATCH, 1),
        ([Outcome.NEEDS_ID, Outcome.NO_MATCH], Outcome.NEEDS_ID, 0),
        ([Outcome.AMBIGUOUS, Outcome.MATCH], Outcome.AMBIGUOUS, 1),
    ],
)
def test_a_refusal_gets_one_silent_second_try(scanner, verdicts, given, expected, unused):
    verdicts += [Decision(outcome, score=float(outcome is Outcome.NEEDS_ID)) for outcome in given]
    scanner.stage.show(scene_of(ADA))
    scanner.run(2)
    assert [answer.decision.outcome for answer in answers(scanner)] == [expected]
    assert len(verdicts) == unused


def test_lifting_before_the_second_try_does_not_hide_the_refusal(scanner, verdicts):
    verdicts.append(Decision(Outcome.NO_MATCH))
    scanner.stage.show(scene_of(ADA))
    scanner.run(2, until=lambda: not verdicts)
    scanner.stage.lift()
    scanner.run(1)
    assert [type(report) for report in scanner.reports[-2:]] == [m.Decided, m.HandLeft]


def test_a_moving_hand_is_scanned_once_it_has_settled(scanner):
    laid_ns = scanner.stage.show(scene_of(ADA, arrival_s=1.0, tremor_px=0.4))
    answer = scanner.wait_for(m.Answer)
    assert admitted(answer) == "ada"
    assert answer.captured_at_s - laid_ns / 1e9 > 1.0
    assert scanner.latest(m.Preview).hint is Hint.HOLD_STILL


def test_a_retry_is_said_once_and_moving_the_hand_resumes_scanning(scanner):
    scanner.stage.show(scene(np.full((480, 640), 200, np.uint8)))
    scanner.run(5)
    assert answers(scanner) == [m.Unusable(1, Hint.NO_HAND)]
    scanner.stage.show(scene_of(ADA))
    assert admitted(scanner.wait_for(m.Answer)) == "ada"


@pytest.mark.parametrize("reflectance", [0.15, 0.4, 1.0, 2.5])
def test_exposure_suits_dark_and_light_skin(scanner, monkeypatch, reflectance):
    from appliance.scanner.recogniser import Recogniser

    peaks, read = [], Recogniser.read

    def spy(recogniser, sequence):
        peaks.append(max(np.percentile(shot.frame.pixels, 99) for shot in sequence.shots[-3:]))
        return read(recogniser, sequence)

    monkeypatch.setattr(Recogniser, "read", spy)
    assert admitted(scanner.place(scene_of(ADA, reflectance=reflectance))) == "ada"
    assert peaks[-1] > 150


def test_daylight_on_the_hand_is_subtracted(scanner):
    clear = scanner.place(scene_of(ADA)).decision
    lit = scanner.place(scene_of(ADA, room_light=0.4)).decision
    assert lit.person_id == "ada"
    assert lit.score == pytest.approx(clear.score, rel=0.2)


@pytest.mark.parametrize(
    "change",
    [
        np.rot90,
        lambda image: image[::-1, ::-1],
        lambda image: cv2.resize(image, None, fx=4, fy=4),
        lambda image: np.pad(image, ((0, 0), (60, 60))),
        lambda image: image // 2 + 90,
    ],
    ids=["upright", "other edge", "large", "wide", "grey backdrop"],
)
def test_any_size_and_entry_edge_is_shown_whole(scanner, change):
    assert admitted(scanner.place(scene(change(image_of(ADA))))) == "ada"


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (480, 640)])
@pytest.mark.parametrize("content", ["black", "noise"])
def test_a_picture_without_a_hand_is_never_a_decision(scanner, shape, content):
    levels = np.random.default_rng(0).integers(0, 256, shape, np.uint8) * (content == "noise")
    scanner.stage.lay(levels)
    assert isinstance(scanner.wait_for(m.Answer, 5), m.Unusable | None)


def test_frames_of_two_different_hands_are_not_one_hand(scanner):
    ada, other = scene_of(ADA), scene_of(STRANGER)

    def without_veins(frame):
        return cv2.medianBlur(frame.astype(np.uint8), 51) + np.float32(1)

    # Ada's outline and shading, with the stranger's veins under the right ring.
    veins = np.where(other.right > 30, other.right / without_veins(other.right), 1)
    swapped = replace(ada, right=without_veins(ada.right) * veins.clip(0.7, 1.1))
    assert scanner.place(swapped) == m.Unusable(1, Hint.HOLD_STILL)
