"""The gate that turns an unusable crop into advice."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import typical
from appliance.biometrics.finding.normalize import CROP_PX, Crop
from appliance.biometrics.pose import Pose
from appliance.biometrics.reading.relief import Relief
from appliance.biometrics.reading.skin import Skin
from appliance.biometrics.reading.texture import blurriness, periodicity, straightness
from appliance.biometrics.retry import Hint, Retry

MIN_FRAME_SIDE_PX = 64
MIN_SKIN_LEVEL = 16
MAX_PERIODICITY = 0.3
# A fist draws its tendons into straight lines.
MAX_STRAIGHTNESS = {Pose.FIST: 11.0, Pose.OPEN: 6.0}


@dataclass(frozen=True)
class Limits:
    min_area: float
    """Bare skin as a share of the crop; a whole hand has about 0.67."""
    min_contrast: float
    """The median depth of vein-sized detail, in log intensity."""
    min_contrast_to_noise: float
    max_blurriness: float


AT_THE_DOOR = Limits(0.22, min_contrast=0.002, min_contrast_to_noise=0.42, max_blurriness=26)
# A poor template would trouble its owner at every visit.
AT_ENROLMENT = Limits(0.3, min_contrast=0.0023, min_contrast_to_noise=0.45, max_blurriness=25)


def check_quality(crop: Crop, skin: Skin, relief: Relief, limits: Limits) -> Retry | None:
    if crop.frame_side_px < MIN_FRAME_SIDE_PX:
        return Retry(Hint.CLOSER, crop.frame_side_px)
    if (level := typical(crop.pixels, crop.mask)) < MIN_SKIN_LEVEL:
        return Retry(Hint.TOO_DARK, level)
    if (area := float(relief.weight.mean())) < limits.min_area:
        return Retry(_why_so_little_skin(crop, skin), area)
    if (repeating := periodicity(relief)) > MAX_PERIODICITY:
        return Retry(Hint.NOT_VEINS, repeating)
    if (straight := straightness(relief)) > MAX_STRAIGHTNESS[crop.pose]:
        return Retry(Hint.NOT_VEINS, straight)
    contrast = float(np.sqrt(typical(relief.detail**2, relief.inner)))
    noise = relief.height - cv2.GaussianBlur(relief.height, (5, 5), 0.8)
    over_noise = contrast / np.sqrt(typical(noise**2, relief.inner))
    if contrast < limits.min_contrast or over_noise < limits.min_contrast_to_noise:
        glare = skin.clipped.sum() > 0.1 * crop.mask.sum()
        return Retry(Hint.TOO_BRIGHT if glare else Hint.FAINT_VEINS, contrast)
    if (blurred := blurriness(relief)) > limits.max_blurriness:
        return Retry(Hint.HOLD_STILL, blurred)
    return None


def _why_so_little_skin(crop: Crop, skin: Skin) -> Hint:
    if skin.clipped.sum() > 0.3 * crop.mask.sum():
        return Hint.TOO_BRIGHT
    if crop.in_view.mean() < 0.6:
        return Hint.CENTRE
    # A cuff ends at about the same height all the way across.
    first_bare = skin.bare.argmax(axis=0)[skin.bare.any(axis=0)]
    cuff = len(first_bare) > CROP_PX / 2 and np.percentile(first_bare, 10) > 0.45 * CROP_PX
    return Hint.PULL_BACK_SLEEVE if cuff else Hint.UNCOVER
