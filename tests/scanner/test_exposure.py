import pytest

from appliance.scanner.exposure import TARGET_PEAK_LEVEL, better_exposure_us


@pytest.mark.parametrize("white", [239, 255])
def test_a_clipped_frame_cuts_the_exposure_by_a_third(white):
    assert better_exposure_us(3000, white) < 2000


def test_a_good_frame_keeps_its_exposure():
    assert better_exposure_us(3000, TARGET_PEAK_LEVEL - 20) == 3000
