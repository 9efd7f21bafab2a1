from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.biometrics.matching.decision import Outcome
from appliance.biometrics.network import DATA
from appliance.biometrics.pipeline import extract, scan
from appliance.biometrics.pose import Pose
from appliance.biometrics.retry import Hint, Retry
from appliance.lab.door.moves import MOVES, lit, moved
from appliance.lab.door.painting import Photo, sleeve
from appliance.lab.door.things import things
from hw_sim.hands.render import render_hand
from tests.biometrics.hands import gallery, image, probe


@pytest.mark.parametrize("pose", Pose)
def test_the_pose_is_found_from_the_image(pose):
    assert {probe(person, pose=pose).pose for person in range(8)} == {pose}


@pytest.mark.parametrize("move", [name for name in MOVES if name != "1.4× exposure"])
@pytest.mark.parametrize("pose", Pose)
def test_ordinary_placement(move, pose):
    assert gallery([0, 1], pose).identify(scan(MOVES[move](image(0, 9, pose)))).person_id == "0"


def _without_veins(frame):
    hand = (frame > 40).astype(np.uint8)
    return (hand * np.random.default_rng(0).normal(150, 2, frame.shape)).astype(np.uint8)


def _striped(frame):
    return lit(frame, 0.9 + 0.1 * np.sin(np.arange(frame.shape[1]) / 3))


def _sleeved(frame):
    return Photo(frame).painted(partial(sleeve, reach=0.7), seed=0)


def advice_on(frame):
    probe = scan(frame)
    return probe.hint if isinstance(probe, Retry) else gallery([1]).identify(probe).advice


@pytest.mark.parametrize(
    ("spoil", "hint"),
    [
        (np.zeros_like, Hint.NO_HAND),
        (lambda frame: np.full_like(frame, 255), Hint.NO_HAND),
        (lambda frame: frame[:8, :8], Hint.NO_HAND),
        (lambda frame: cv2.resize(frame, (64, 48), interpolation=cv2.INTER_AREA), Hint.CLOSER),
        (lambda frame: lit(frame, 0.02), Hint.TOO_DARK),
        (lambda frame: lit(frame, 4.0), Hint.TOO_BRIGHT),
        (lambda frame: cv2.GaussianBlur(frame, (0, 0), 12), Hint.HOLD_STILL),
        (lambda frame: Photo(frame).veinless, Hint.FAINT_VEINS),
        (_striped, Hint.NOT_VEINS),
        (_sleeved, Hint.PULL_BACK_SLEEVE),
    ],
)
def test_the_gate_says_what_to_do(spoil, hint):
    assert advice_on(spoil(image(0))) is hint


@pytest.mark.parametrize("quarter_turns", range(4))
@pytest.mark.parametrize(
    ("shift", "hint"),
    [
        # The knuckles point down the frame, so its left is the person's right.
        ((-0.47, 0), Hint.MOVE_LEFT),
        ((0.47, 0), Hint.MOVE_RIGHT),
        ((0, -0.47), Hint.FURTHER_IN),
        ((0, 0.42), Hint.DRAW_BACK),
    ],
)
def test_a_hand_out_of_view_is_told_which_way_however_the_camera_is_turned(
    shift, hint, quarter_turns
):
    frame = np.rot90(render_hand(0, shift=shift).image, quarter_turns).copy()
    assert advice_on(frame) is hint


def test_the_networks_take_at_most_a_megabyte():
    sizes = [len(file.read_bytes()) for file in DATA.iterdir() if file.name.endswith(".onnx")]
    assert len(sizes) == 3
    assert sum(sizes) <= 1_000_000


def test_no_photograph_disc_or_slab_enrols():
    assert [
        name for name, frame in things() if not isinstance(scan(frame, enrolling=True), Retry)
    ] == []


def test_a_silhouette_does_not_match_its_owner_even_without_the_gate():
    decision = gallery([0]).identify(extract(_without_veins(image(0))))
    assert decision.outcome is Outcome.NO_MATCH


def test_a_hand_mostly_out_of_view_is_not_admitted():
    result = scan(moved(image(0), scale=4))
    assert isinstance(result, Retry) or gallery([0]).identify(result).person_id is None


@given(
    seed=st.integers(0, 10**6),
    height=st.integers(1, 400),
    width=st.integers(1, 400),
    coarseness=st.integers(1, 120),
    cut=st.integers(0, 250),
)
def test_blobs_and_noise_neither_crash_nor_match(seed, height, width, coarseness, cut):
    shape = (1 + height // coarseness, 1 + width // coarseness)
    frame = cv2.resize(
        np.random.default_rng(seed).integers(0, 256, shape, np.uint8), (width, height)
    )
    frame[frame < cut] = 0
    with np.errstate(divide="raise", invalid="raise"):
        scan(frame)
        template = extract(frame)
        if not isinstance(template, Retry):
            decision = gallery([0]).identify(template)
            assert decision.outcome is Outcome.NO_MATCH
            assert np.isfinite(decision.score)
