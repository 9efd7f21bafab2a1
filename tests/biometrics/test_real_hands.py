"""The recognition targets, on real hands. `veingate-sim accuracy` measures them in full."""

import numpy as np
import pytest

from appliance.biometrics.arrays import blur
from appliance.biometrics.finding.normalize import normalize
from appliance.biometrics.matching.decision import Decision
from appliance.biometrics.matching.fusion import fuse, search_threshold
from appliance.biometrics.pipeline import scan
from appliance.biometrics.pose import Pose
from appliance.biometrics.retry import Hint, Retry
from appliance.biometrics.threads import use_one_thread
from appliance.images import read_image
from appliance.lab.door.admission import admitted, decide, enrol_set
from appliance.lab.door.clutter import clutter_outcomes
from appliance.lab.door.enrolling import enrol_hand
from appliance.lab.door.galleries import gallery_of
from appliance.lab.door.marks import MARKS
from appliance.lab.door.painting import Photo
from appliance.lab.door.robustness import strangers_admitted, troubled_outcomes
from appliance.lab.door.trials import ALL_SHOTS, Visits, raw_scores
from appliance.lab.door.troubles import MISPLACEMENTS, TROUBLES, VARIATIONS
from appliance.lab.workers import Workers

FIRST_TRY_TARGETS = {"fist": 0.995, "open": 0.95}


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


def photos_of(samples):
    return [Photo(read_image(sample.path)) for sample in samples]


def test_first_tries_are_admitted_under_the_right_name(visits, everyone):
    tries = list(zip(visits.probes, decide(visits.probes, everyone), strict=True))
    assert np.mean([admitted(*one) for one in tries]) >= FIRST_TRY_TARGETS[visits.name]
    named = [(p, d) for p, d in tries if isinstance(d, Decision) and d.person_id]
    assert all(admitted(*one) for one in named)
    assert {probe.identity for probe, _ in named} == {probe.identity for probe in visits.probes}


def test_every_hand_enrols(enrolled):
    assert [hand for hand, templates in enrolled.items() if not templates] == []


def test_the_shortlist_loses_no_match(visits, everyone):
    threshold = search_threshold(everyone.level, len(everyone))
    for sample in visits.probes[::3]:
        probe = scan(read_image(sample.path))
        if everyone.verify(probe, sample.identity).score >= threshold:
            assert everyone.identify(probe).person_id == sample.identity


def test_the_hairiest_fist_gets_in(real_hands):
    first, later = (sorted((real_hands / "fist").glob(f"p072_R_v{n}_*")) for n in (1, 2))
    hands = gallery_of({"owner": enrol_hand(first)[0]})
    assert [hands.identify(scan(read_image(path))).person_id for path in later] == ["owner"] * 3


@pytest.mark.parametrize("name", ["p022_R_v2_2", "p022_R_v3_1"])
def test_a_knitted_sleeve_is_not_taken_for_the_hand(real_hands, name):
    crop = normalize(read_image(real_hands / "open" / f"{name}.png"))
    assert crop.pose is Pose.OPEN
    assert crop.square.centre[0] > 250


def test_hair_smooth_skin_and_a_cuff_cost_little(visits, everyone):
    probes = visits.probes[::8]
    plain = sum(map(admitted, probes, decide(probes, everyone)))
    losses = {
        kind: plain - troubled_outcomes(probes, everyone, kind, 0)["in"] for kind in VARIATIONS
    }
    assert max(losses.values()) <= 0.06 * len(probes), losses


def test_smooth_skin_enrols(visits):
    photos = (Photo(read_image(probe.path)) for probe in visits.probes[::25])
    shots = [scan(photo.painted(TROUBLES["smooth skin"], 0), enrolling=True) for photo in photos]
    assert not any(isinstance(shot, Retry) for shot in shots)


def test_badly_placed_members_are_not_refused_like_strangers(visits, everyone):
    probes = visits.probes[::15]
    outcomes = [troubled_outcomes(probes, everyone, kind, 0) for kind in MISPLACEMENTS]
    assert sum(one["refused"] for one in outcomes) <= 0.05 * len(probes) * len(outcomes)


def test_plain_strangers_are_refused_rather_than_advised(visits, enrolled):
    member, *_ = enrolled
    strangers = [probe for probe in visits.probes[::5] if probe.identity != member]
    decisions = decide(strangers, gallery_of({member: enrolled[member]}))
    assert np.mean([isinstance(one, Decision) and not one.advice for one in decisions]) > 0.85


def test_fingers_held_together_are_told_to_spread(real_hands):
    for sample in Visits.read(real_hands / "open").probes[::30]:
        frame = Photo(read_image(sample.path)).painted(TROUBLES["fingers together"], 0)
        assert scan(frame).seen.advice is Hint.SPREAD_FINGERS


def test_fists_in_clutter_get_in_and_never_under_a_wrong_name(real_hands):
    outcomes = clutter_outcomes(real_hands / "cluttered")
    assert outcomes["images given a wrong name"] == 0
    assert outcomes["images admitted"] >= 60


def test_no_stranger_is_admitted_at_the_lowest_threshold(visits, enrolled):
    members = dict(list(enrolled.items())[::2][:20])
    strangers = [probe for probe in visits.probes if probe.identity not in members][::2]
    decisions = decide(strangers, gallery_of(members))
    decided = [one for one in decisions if isinstance(one, Decision)]
    assert len(decided) > 60
    assert not any(one.person_id for one in decided)


@pytest.mark.parametrize("kind", MARKS)
def test_a_shared_mark_admits_no_stranger(visits, kind):
    hands = [shots[0] for shots in visits.enrolment.values()]
    assert strangers_admitted(photos_of(hands[len(kind) :: 4][:3]), kind, seed=7) == (0, 6)


@pytest.mark.parametrize(
    ("kind", "seed", "names"),
    [
        ("tape", 1042, ["p041_R_v2_1", "p054_R_v5_1"]),
        ("plaster", 1054, ["p018_R_v5_2", "p011_R_v5_1"]),
        ("glove", 20009, ["p041_R_v2_1", "p054_R_v5_1"]),
        ("tattoo", 6004, ["p058_R_v3_1", "p048_R_v5_2"]),
    ],
)
def test_a_faint_mark_does_not_join_two_hands_with_faint_veins(real_hands, kind, seed, names):
    hands = [one for one in Visits.read(real_hands / "open").probes if one.path.stem in names]
    assert strangers_admitted(photos_of(hands), kind, seed) == (0, 2)


def test_one_hand_twice_counts_as_admitted(visits):
    assert strangers_admitted(photos_of([visits.probes[-1]] * 2), "bracelet", seed=7) == (2, 2)


def test_a_small_plaster_lets_its_wearer_in(visits, everyone):
    probes = visits.probes[::12]
    frames = (p.painted(MARKS["small plaster"], seed) for seed, p in enumerate(photos_of(probes)))
    names = [everyone.identify(scan(frame)).person_id for frame in frames]
    assert np.mean(np.array(names) == [probe.identity for probe in probes]) >= 0.8


def test_open_hands_error_rates(real_hands):
    visits = Visits.read(real_hands / "open")
    raw = raw_scores(visits, ALL_SHOTS, Workers(1))
    fused, lem = (visits.comparisons(ALL_SHOTS, x).curve for x in (fuse(raw), raw[..., 2]))
    assert fused.eer() <= 0.003
    assert fused.fnmr_at(0) <= 0.02
    assert lem.eer() <= 0.03


@pytest.mark.parametrize("sigma_px", [12, 25])
def test_a_hand_with_its_veins_blurred_away_is_not_admitted(visits, everyone, sigma_px):
    for sample in visits.probes[::25]:
        frame = read_image(sample.path)
        hand = (frame > 50).astype(np.float32)
        skin = blur(frame * hand, sigma_px) / (blur(hand, sigma_px) + 1e-6)
        noise = np.random.default_rng(0).normal(0, 2, frame.shape)
        probe = scan((np.where(hand, skin, frame) + noise).clip(0, 255).astype(np.uint8))
        assert isinstance(probe, Retry) or everyone.identify(probe).person_id is None
