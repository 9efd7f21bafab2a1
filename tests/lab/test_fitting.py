import numpy as np
import pytest

from appliance.biometrics.matching.comparison import Scores
from appliance.biometrics.matching.fusion import fuse, likeness
from appliance.biometrics.reading.quality import Signs, chance_of_match
from appliance.lab.dataset import DatasetError
from appliance.lab.fitting.examples import EXAMPLE, PLAIN, Pair
from appliance.lab.fitting.models import fit_fusion, fit_quality
from appliance.lab.fitting.validation import LeftOut, validation_tables

WORST_THIRD = Scores._fields.index("worst_third")
STRANGERS_SCALE = 0.02


def made_up(seed):
    """Strangers have an exponential tail, a mark spares the worst third, and dark shots fail."""
    rng = np.random.default_rng(seed)
    examples = np.zeros(120_000, EXAMPLE)
    examples["pair"] = rng.choice(list(Pair), len(examples), p=[0.03, 0.87, 0.1])
    examples["change"], examples["all_shots"] = PLAIN, True
    examples["people"] = rng.integers(10, size=(len(examples), 1))
    examples["camera"] = rng.choice(["one", "other"], len(examples))
    examples["signs"][:, -3:] = -1
    owner, marked = (examples["pair"] == pair for pair in (Pair.OWNER, Pair.MARKED_STRANGER))
    dark = owner & (rng.random(len(examples)) < 0.15)
    examples["change"][dark] = "dark"
    examples["signs"][dark, Signs._fields.index("light")] = -2
    scores = examples["scores"]
    scores[:, 0] = rng.exponential(STRANGERS_SCALE, len(examples))
    scores[owner & ~dark | marked, 0] += 0.5
    scores[:, WORST_THIRD] = rng.normal(0, 0.02, len(examples)) + 0.25 * (owner & ~dark)
    return examples


@pytest.fixture(scope="module")
def examples():
    return made_up(0)


@pytest.fixture(scope="module")
def fusion(examples):
    return fit_fusion(examples)


def test_a_score_is_the_rate_at_which_new_strangers_reach_it(fusion):
    fresh = made_up(1)
    scores = likeness(fresh["scores"][fresh["pair"] == Pair.STRANGER], fusion)
    for score in (2, 3):
        assert np.mean(scores >= score) == pytest.approx(10.0**-score, rel=0.4)


def test_marked_strangers_are_kept_out_by_the_evidence_of_marks_alone(examples):
    folds = examples["people"][:, 0] % 2
    marked = examples["pair"] == Pair.MARKED_STRANGER
    owners = (examples["pair"] == Pair.OWNER) & (examples["change"] == PLAIN)
    admitted = LeftOut.by(folds, examples).admitted
    assert admitted[marked].sum() <= 2
    assert admitted[owners].mean() > 0.99
    assert LeftOut.by(folds, examples, ["worst_third"]).admitted[owners].mean() < 0.5


def test_the_gate_learns_which_fault_matters(examples, fusion):
    quality = fit_quality(examples, fusion)
    usual = Signs(*np.zeros(len(Signs._fields)))
    shots = usual, usual._replace(size=-2), usual._replace(light=-2)
    assert chance_of_match(shots, quality).round(1).tolist() == [1, 1, 0]


def test_each_camera_and_each_fold_is_left_out_in_turn(examples):
    left_out, _ = validation_tables(examples)
    assert [line.split(" | ")[:2] for line in left_out.splitlines()[4:]] == [
        [f"| {group}", camera]
        for group in ("The people's fold", "The camera")
        for camera in ("one", "other")
    ]


def test_too_few_hands_are_refused(examples):
    with pytest.raises(DatasetError, match="too few"):
        fit_fusion(examples[:100])


def test_the_fused_score_is_never_above_that_for_unmarked_strangers(examples, fusion):
    assert (fuse(examples["scores"], fusion) <= likeness(examples["scores"], fusion) + 1e-9).all()
