"""The raw scores of one probe against one template."""

from typing import NamedTuple

import numpy as np

from appliance.biometrics.arrays import Array, Mask, blur
from appliance.biometrics.matching.agreement import (
    Agreement,
    across_the_grain,
    evidence,
    finest_part,
)
from appliance.biometrics.matching.alignment import Aligned, align
from appliance.biometrics.matching.ica import Found
from appliance.biometrics.matching.lhd import nearest_lines
from appliance.biometrics.matching.poses import PosedProbe, line_pieces
from appliance.biometrics.pose import Pose
from appliance.biometrics.reading.ridges import FIELD_PX
from appliance.biometrics.template import Template

LEM_ANGLE_WEIGHT = 1.8
LEM_CAP_PX = 2.5
STRANGERS_LEM = 0.19


class Scores(NamedTuple):
    """The first nine grow with likeness and with the area compared."""

    ridge: float
    ica: float
    lem: float
    between_lines: float
    """The ridge score away from the lines that are bold in both."""
    fine_detail: float
    """The ridge score of the finest detail, which ink has more of than veins."""
    across_the_grain: float
    worst_third: float
    middle_third: float
    best_third: float
    on_suspect_skin: float
    """How much the agreement lies where the skin finder nearly saw a mark."""
    contrast: float
    """The probe's, as are the next two. In a clear picture an owner's faint parts agree too."""
    contrast_to_noise: float
    sharpness: float
    both_open: float
    """1 for two open hands, whose strangers score lower than fists' do; otherwise 0."""

    def by_name(self) -> dict[str, float]:
        return {"ridge": self.ridge, "ica": self.ica, "lem": self.lem}


def compare(probe: PosedProbe, template: Template, found: Found) -> Scores:
    """Finish a comparison that the ICA search began."""
    field = template.field.astype(np.float32)
    aligned = align(probe, found.pose, field)
    shared = aligned.mask & template.mask
    agreement = Agreement(aligned.field, field, shared)
    quiet = blur((aligned.bold & template.bold).astype(np.float32), 1.2) < 0.25
    likeness = (
        agreement.within(shared),
        found.cosine * evidence(shared),
        _lem_score(aligned, template, shared) * evidence(shared),
        agreement.within(quiet),
        Agreement(finest_part(aligned.field), finest_part(field), shared).within(shared),
        across_the_grain(aligned.field, field, shared),
        *agreement.by_thirds(),
    )
    shown = probe.template
    chance = (shown.chance * template.chance) ** 0.5
    both_open = float(shown.pose is template.pose is Pose.OPEN)
    circumstances = (
        agreement.leaning_to(aligned.suspicion),
        *shown.seen.clarity,
        both_open,
    )
    return Scores._make([*(one / chance for one in likeness), *circumstances])


def _lem_score(aligned: Aligned, template: Template, shared: Mask) -> float:
    """About 0 for strangers."""
    first, second = _within(aligned.segments, shared), _within(line_pieces(template), shared)
    distances_px = nearest_lines(first, second, LEM_ANGLE_WEIGHT, LEM_CAP_PX)
    return 1 - sum(distances_px) / (2 * LEM_CAP_PX) - STRANGERS_LEM


def _within(segments: Array, mask: Mask) -> Array:
    x, y = ((segments[:, :2] + segments[:, 2:] + 1) / 2).clip(0, FIELD_PX - 1).astype(int).T
    return segments[mask[y, x]]
