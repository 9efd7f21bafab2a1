"""Cut the back of the hand out of a frame, at one size and with the knuckles at the bottom."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.biometrics.arrays import Array, Mask
from appliance.biometrics.finding.placement import Placement, across, place
from appliance.biometrics.finding.silhouette import find_silhouette
from appliance.biometrics.pose import Pose
from appliance.biometrics.retry import Retry

CROP_PX = 128
DETAIL_PX = 2 * CROP_PX
DARK_LEVEL = 8.0  # Keeps the logarithm from magnifying noise in shadow.


@dataclass(frozen=True)
class Crop:
    pixels: Array
    mask: Mask
    pose: Pose
    detail: Array
    """`pixels` at twice the size, where ink and hair are still sharp."""
    frame_side_px: float
    """The crop's side in the frame's pixels."""
    in_view: Mask
    corners: Array


def normalize(frame: Array) -> Crop | Retry:
    silhouette = find_silhouette(frame)
    if isinstance(silhouette, Retry):
        return silhouette
    placement = place(silhouette)
    frame_side_px = placement.side_px * silhouette.reduction
    magnification = silhouette.reduction
    while placement.side_px * magnification > 1.5 * DETAIL_PX:
        frame, magnification = cv2.pyrDown(frame), magnification / 2
    detail = _cut(
        frame.astype(np.float32), placement, magnification, DETAIL_PX, cv2.BORDER_REPLICATE
    )
    hand = silhouette.mask.view(np.uint8) * np.uint8(255)
    square = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])
    return Crop(
        pixels=cv2.resize(detail, (CROP_PX, CROP_PX), interpolation=cv2.INTER_AREA),
        mask=_cut(hand, placement, 1, CROP_PX, cv2.BORDER_CONSTANT) > 127,
        pose=placement.pose,
        detail=detail,
        frame_side_px=frame_side_px,
        in_view=_cut(np.ones_like(hand), placement, 1, CROP_PX, cv2.BORDER_CONSTANT) > 0,
        corners=(square - [0.5, 0.5, 0]) @ _crop_to_image(placement, silhouette.reduction, 1).T,
    )


def log_intensity(pixels: Array) -> Array:
    """Veins take a share of the light, so here their depth does not depend on the lighting."""
    return np.log(np.maximum(pixels, 0) + DARK_LEVEL)


def _crop_to_image(placement: Placement, magnification: float, side_px: int) -> Array:
    step = placement.side_px * magnification / side_px
    axes = np.column_stack([across(placement.forward), placement.forward]) * step
    centre = (placement.centre + 0.5) * magnification - 0.5
    return np.column_stack([axes, centre - axes.sum(axis=1) * (side_px - 1) / 2])


def _cut(
    image: Array, placement: Placement, magnification: float, side_px: int, border: int
) -> Array:
    return cv2.warpAffine(
        image,
        _crop_to_image(placement, magnification, side_px),
        (side_px, side_px),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=border,
    )
