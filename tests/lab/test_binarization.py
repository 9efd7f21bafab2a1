import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from appliance.lab.thesis.binarization import BINARIZERS, agreement, bernsen, niblack, otsu, wang

NOISE = np.random.default_rng(0).integers(60, 200, (48, 48)).astype(np.uint8)


@pytest.mark.parametrize(
    ("method", "side", "threshold"),
    [
        (bernsen, 31, lambda w: (w.max(axis=(2, 3)) + w.min(axis=(2, 3))) / 2),
        (niblack, 15, lambda w: w.mean(axis=(2, 3)) - 0.2 * w.std(axis=(2, 3))),
        (wang, 15, lambda w: w.mean(axis=(2, 3)) - 2),
    ],
)
def test_local_thresholds_follow_their_equations(method, side, threshold):
    middle = np.s_[side // 2 : -(side // 2), side // 2 : -(side // 2)]
    expected = NOISE[middle] < threshold(sliding_window_view(NOISE.astype(float), (side, side)))
    assert np.array_equal(method(NOISE)[middle], expected)


@pytest.mark.parametrize(("contrast", "found"), [(14, False), (15, True)])
def test_bernsen_needs_a_contrast_of_fifteen(contrast, found):
    image = np.full((40, 40), 100, np.uint8)
    image[:, 20] -= contrast
    assert bernsen(image).any() == found


def test_otsu_minimizes_the_variance_within_classes():
    def within(t):
        return sum(part.size * part.var() for part in (NOISE[t >= NOISE], NOISE[t < NOISE]))

    assert np.array_equal(otsu(NOISE), min(range(60, 199), key=within) >= NOISE)


@pytest.mark.parametrize("name", BINARIZERS)
def test_every_method_finds_a_dark_line(name):
    image = np.full((60, 60), 180, np.uint8)
    image[:, 28:33] = 90
    found = BINARIZERS[name](image)
    assert found[:, 29:32].all()
    assert not found[:, 21:25].any()


def test_agreement_worked_by_hand():
    truth, found = np.zeros((2, 10, 10), bool)
    truth[0, 0] = truth[0, 1] = True
    found[0, 0] = found[4, 4] = True
    result = agreement(truth, found)
    assert (result.accuracy, result.misclassification_error) == pytest.approx((0.98, 0.02))
    assert (result.hausdorff_px, result.modified_hausdorff_px) == (5, 0.5)


def test_yasuda_finds_a_dark_line_under_uneven_light():
    picture = np.tile(np.linspace(100, 200, 80), (60, 1))
    picture[29:32] *= 0.7
    found = BINARIZERS["Yasuda"](picture.astype(np.uint8))
    assert found[30].all()
    assert not found[:10, 16:].any()
