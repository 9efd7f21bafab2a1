"""The raw scores of one probe against one template."""

from typing import NamedTuple

import numpy as np

from appliance.biometrics.arrays import Array, Mask
from appliance.biometrics.matching.agreement import Agreement, evidence
from appliance.biometrics.matching.alignment import Aligned, align
from appliance.biometrics.matching.lhd import line_hausdorff
from appliance.biometrics.matching.poses import PosedProbe
from appliance.biometrics.pose import Pose
from appliance.biometrics.reading.ridges import FIELD_PX
from appliance.biometrics.template import Template

LEM_ANGLE_WEIGHT = 5.0
LEM_CAP_PX = 4.0


class Scores(NamedTuple):
    """Higher is more alike. The first three grow with the area compared."""

    ridge: float
    ica: float
    lem: float
    doubt: float
    """0 to 1: how much it looks as if a mark that both hands bear made the likeness."""
    both_open: float
    """1 for two open hands, whose strangers score lower than fists' do; otherwise 0."""

    def by_name(self) -> dict[str, float]:
        return {"ridge": self.ridge, "ica": self.ica, "lem": self.lem, "doubt": self.doubt}


def compare(probe: PosedProbe, template: Template, cosine: float, pose: int) -> Scores:
    """Finish a comparison, given the cosine and the pose that the ICA search found."""
    field = template.field.astype(np.float32)
    aligned = align(probe, pose, field)
    shared = aligned.mask & template.mask
    agreement = Agreement(aligned.field, field, shared)
    chance = (probe.chance * template.chance) ** 0.5
    return Scores(
        ridge=agreement.correlation / chance,
        ica=float(cosine) * evidence(shared) / chance,
        lem=_lem_score(aligned, template, shared) * evidence(shared) / chance,
        doubt=agreement.doubt(aligned.bold & template.bold, probe.line_depth, probe.pose),
        both_open=float(probe.pose is template.pose is Pose.OPEN),
    )


def _lem_score(aligned: Aligned, template: Template, shared: Mask) -> float:
    first = _within(aligned.segments, shared)
    second = _within(template.segments.astype(np.float32), shared)
    return 1 - line_hausdorff(first, second, LEM_ANGLE_WEIGHT, LEM_CAP_PX) / LEM_CAP_PX


def _within(segments: Array, mask: Mask) -> Array:
    x, y = ((segments[:, :2] + segments[:, 2:] + 1) / 2).clip(0, FIELD_PX - 1).astype(int).T
    return segments[mask[y, x]]
