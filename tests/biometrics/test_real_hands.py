"""The recognition targets, on real hands. `veingate-sim accuracy` measures them in full."""

from dataclasses import replace

import numpy as np
import pytest

from appliance.biometrics.arrays import blur
from appliance.biometrics.matching.decision import Decision
from appliance.biometrics.matching.fusion import fuse
from appliance.biometrics.pipeline import scan
from appliance.biometrics.retry import Retry
from appliance.biometrics.threads import use_one_thread
from appliance.images import read_image
from appliance.lab.door.admission import admitted, decide, enrol_set
from appliance.lab.door.galleries import gallery_of
from appliance.lab.door.marks import PAINTERS, paint
from appliance.lab.door.robustness import strangers_admitted
from appliance.lab.door.trials import ALL_SHOTS, Visits, raw_scores
from appliance.lab.workers import Workers

FIRST_TRY_TARGETS = {"fist": 0.99, "open": 0.92}
# The hand finder takes a knitted sleeve for skin in these. They count as missed first tries.
CROPS_ON_A_SLEEVE = ("p022_R_v2_2", "p022_R_v3_1")


@pytest.fixture(scope="module", params=FIRST_TRY_TARGETS)
def visits(request, real_hands):
    use_one_thread()
    return Visits.read(real_hands / request.param)


@pytest.fixture(scope="module")
def enrolled(visits):
    return enrol_set(visits, Workers(1))


@pytest.fixture(scope="module")
def everyone(enrolled):
    return gallery_of(enrolled)


def test_first_tries_are_admitted_under_the_right_name(visits, everyone):
    tries = list(zip(visits.probes, decide(visits.probes, everyone), strict=True))
    assert np.mean([admitted(*one) for one in tries]) >= FIRST_TRY_TARGETS[visits.name]
    named = [(p, d) for p, d in tries if isinstance(d, Decision) and d.person_id]
    assert all(admitted(*one) for one in named)


def test_no_stranger_is_admitted_at_the_lowest_threshold(visits, enrolled):
    members = dict(list(enrolled.items())[::2][:20])
    strangers = [probe for probe in visits.probes if probe.identity not in members][::2]
    decisions = decide(strangers, gallery_of(members))
    decided = [one for one in decisions if isinstance(one, Decision)]
    assert len(decided) > 60
    assert not any(one.person_id for one in decided)


@pytest.mark.parametrize("kind", PAINTERS)
def test_a_shared_mark_admits_no_stranger(visits, kind):
    hands = [shots[0] for shots in visits.enrolment.values()]
    assert strangers_admitted(hands[len(kind) :: 4][:3], kind, seed=7) == (0, 6)


@pytest.mark.parametrize(
    ("kind", "seed", "names"),
    [
        ("tape", 1042, ["p041_R_v2_1", "p054_R_v5_1"]),
        ("plaster", 1054, ["p018_R_v5_2", "p011_R_v5_1"]),
        ("tattoo", 6004, ["p058_R_v3_1", "p048_R_v5_2"]),
    ],
)
def test_a_faint_mark_does_not_join_two_hands_with_faint_veins(real_hands, kind, seed, names):
    hands = [one for one in Visits.read(real_hands / "open").probes if one.path.stem in names]
    assert strangers_admitted(hands, kind, seed) == (0, 2)


def test_one_hand_twice_counts_as_admitted(visits):
    assert strangers_admitted([visits.probes[-1]] * 2, "bracelet", seed=7) == (2, 2)


def test_a_small_plaster_lets_its_wearer_in(visits, everyone):
    probes = visits.probes[::12]
    frames = (paint(read_image(p.path), "small plaster", seed) for seed, p in enumerate(probes))
    names = [everyone.identify(scan(frame)).person_id for frame in frames]
    assert np.mean(np.array(names) == [probe.identity for probe in probes]) >= 0.8


def test_error_rates_of_open_hands_that_were_found(real_hands):
    visits = Visits.read(real_hands / "open")
    visits = replace(
        visits, probes=[p for p in visits.probes if p.path.stem not in CROPS_ON_A_SLEEVE]
    )
    scores = fuse(raw_scores(visits, ALL_SHOTS, Workers(1)))
    curve = visits.comparisons(ALL_SHOTS, scores).curve
    assert curve.eer() <= 0.005
    assert curve.fnmr_at(0) <= 0.03


@pytest.mark.parametrize("sigma_px", [12, 25])
def test_a_hand_with_its_veins_blurred_away_is_not_admitted(visits, everyone, sigma_px):
    for sample in visits.probes[::25]:
        frame = read_image(sample.path)
        hand = (frame > 50).astype(np.float32)
        skin = blur(frame * hand, sigma_px) / (blur(hand, sigma_px) + 1e-6)
        noise = np.random.default_rng(0).normal(0, 2, frame.shape)
        probe = scan((np.where(hand, skin, frame) + noise).clip(0, 255).astype(np.uint8))
        assert isinstance(probe, Retry) or everyone.identify(probe).person_id is None
