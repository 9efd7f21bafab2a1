"""The door's scores with no quality gate and no shortlist."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching.enrolment import merge_agreeing
from appliance.biometrics.matching.gallery import Candidate, Gallery
from appliance.biometrics.pipeline import extract
from appliance.biometrics.retry import Retry
from appliance.biometrics.template import Template
from appliance.lab.door.galleries import add_label


class DoorMatcher:
    def __init__(self) -> None:
        self.labels: list[str] = []
        self.gallery = Gallery()

    def extract(self, frame: Array) -> Template | None:
        template = extract(frame)
        return None if isinstance(template, Retry) else template

    def fit(self, templates: Sequence[Template], labels: Sequence[str]) -> None:
        shots = defaultdict(list)
        for template, label in zip(templates, labels, strict=True):
            shots[label].append(template)
        self.labels, self.gallery = list(shots), Gallery()
        for label, own in shots.items():
            add_label(self.gallery, label, merged(own))

    def scores(self, probe: Template) -> Array:
        """In the order of `labels`."""
        best = best_by_label(self.gallery, probe)
        return np.array([best[label].score for label in self.labels])


def merged(shots: Sequence[Template]) -> list[Template]:
    """With no gate, a shot that agrees with no other is a template of its own."""
    return [template for template, _ in merge_agreeing(shots)]


def best_by_label(gallery: Gallery, probe: Template) -> dict[str, Candidate]:
    return {one.person_id: one for one in reversed(gallery.candidates(probe))}
