"""Merge the shots of one hand into one template, cleaner than any of them."""

from collections.abc import Sequence

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching import ica
from appliance.biometrics.matching.alignment import Aligned, align
from appliance.biometrics.matching.comparison import compare
from appliance.biometrics.matching.fusion import claim_threshold, likeness
from appliance.biometrics.matching.poses import PosedProbe
from appliance.biometrics.retry import Hint, Retry
from appliance.biometrics.template import Template
from appliance.settings.recognition import Level

MAX_REFERENCES = 16
"""Each shot is compared with this many at most, so that time grows only as the shots do."""


def merge_shots(shots: Sequence[Template]) -> Template | Retry:
    """One template, provided that all the shots show the same hand."""
    template, members = merge_agreeing(shots)[0]
    return template if len(members) == len(shots) else Retry(Hint.SHOTS_DISAGREE)


def merge_agreeing(shots: Sequence[Template]) -> list[tuple[Template, list[int]]]:
    """A template for each set of shots that agree, with their indices; the largest set first."""
    if len(shots) < 2:
        return [(shot, [0]) for shot in shots]
    references = np.linspace(0, len(shots) - 1, min(len(shots), MAX_REFERENCES)).round().astype(int)
    scores, poses = _compare_all(shots, references)
    agree = scores >= claim_threshold(Level.STANDARD)
    agree[references, np.arange(len(references))] = True
    merged = []
    left = np.ones(len(shots), bool)
    while left[references].any():
        ranking = -scores[left].sum(axis=0), -agree[left].sum(axis=0), ~left[references]
        column = np.lexsort(ranking)[0]
        central, members = references[column], np.flatnonzero(left & agree[:, column]).tolist()
        others = [(shots[one], poses[one, column]) for one in members if one != central]
        merged.append((_average(shots[central], others) if others else shots[central], members))
        left[members] = False
    return merged + [(shots[index], [index]) for index in np.flatnonzero(left).tolist()]


def _compare_all(shots: Sequence[Template], references: Array) -> tuple[Array, Array]:
    """The fused scores and the best poses, with a row for each shot. A shot's own score is 0."""
    codes = ica.encode([shots[index] for index in references])
    scores = np.zeros((len(shots), len(references)))
    poses = np.zeros(scores.shape, int)
    for row, probe in enumerate(map(PosedProbe, shots)):
        for found in ica.search(probe, codes):
            if (reference := references[found.row]) != row:
                # A mark on one person's own shots is no reason to part them.
                scores[row, found.row] = likeness(compare(probe, shots[reference], found))
                poses[row, found.row] = found.pose
    return scores, poses


def _average(reference: Template, others: list[tuple[Template, int]]) -> Template:
    """The fields are averaged in the reference's coordinates."""
    target = reference.field.astype(np.float32)
    shots: list[Template | Aligned] = [
        reference,
        *(align(PosedProbe(shot), pose, target) for shot, pose in others),
    ]
    cover = np.sum([shot.mask for shot in shots], axis=0)
    bold = 2 * np.sum([shot.bold for shot in shots], axis=0) >= np.maximum(cover, 1)
    total = np.sum([shot.field for shot in shots], axis=0, dtype=np.float32)
    field = total / np.sqrt(np.maximum(cover, 1))[..., None]
    return Template.quantised(field, cover > 0, bold, reference.pose)
