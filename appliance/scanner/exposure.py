"""Choose an exposure that puts the hand's brightest skin just under clipping."""

IDLE_EXPOSURE_US = 3000.0
"""Suits the lightest skin, so that the first look at a hand is seldom clipped."""
MIN_EXPOSURE_US = 400.0
MAX_EXPOSURE_US = 32_000.0
CLIPPED_LEVEL = 237
"""White is 239 if the image processor takes off the black level without stretching what is left."""
TARGET_PEAK_LEVEL = 210.0
GOOD_PEAK_LEVELS = (165.0, 232.0)
# Sensors round exposure to whole rows and gain to steps.
EXPOSURE_TOLERANCE = 0.06


def better_exposure_us(exposure_us: float, peak_level: float) -> float:
    """The exposure to use after a frame with that peak; the same one if it will do."""
    if GOOD_PEAK_LEVELS[0] <= peak_level <= GOOD_PEAK_LEVELS[1]:
        return exposure_us
    # A clipped peak says only that there was too much light.
    factor = 0.65 if peak_level >= CLIPPED_LEVEL else TARGET_PEAK_LEVEL / max(peak_level, 1.0)
    return min(max(exposure_us * factor, MIN_EXPOSURE_US), MAX_EXPOSURE_US)


def same_exposure(one_us: float, other_us: float) -> bool:
    return abs(one_us / other_us - 1) <= EXPOSURE_TOLERANCE
