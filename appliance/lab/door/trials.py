"""The two protocols: enrol from each hand's first visit, and probe with every later one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from appliance.biometrics.arrays import Array, Mask
from appliance.biometrics.matching.comparison import Scores
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.template import Template
from appliance.images import read_image
from appliance.lab.dataset import DatasetError, Sample
from appliance.lab.door.galleries import gallery_of
from appliance.lab.door.matcher import DoorMatcher, best_by_label, merged
from appliance.lab.layouts import read_dataset
from appliance.lab.metrics import Comparisons
from appliance.lab.workers import PROBES_A_JOB, Workers, chunks

ONE_SHOT, ALL_SHOTS = "1 shot", "all shots"
FOLDS = {"tuning": (0,), "check": (1,), "both": (0, 1)}


@dataclass(frozen=True)
class Visits:
    """A data set's enrolment shots by hand, its probes, and a number for each person.

    People are numbered in the order of their names: the even ones are the tuning fold.
    """

    name: str
    enrolment: dict[str, list[Sample]]
    probes: list[Sample]
    people: dict[str, int]

    @classmethod
    def read(cls, folder: Path) -> "Visits":
        samples = read_dataset(folder).samples
        first: dict[str, int] = {}
        enrolment, probes = defaultdict(list), []
        for sample in sorted(samples, key=lambda sample: sample.visit):
            if first.setdefault(sample.identity, sample.visit) == sample.visit:
                enrolment[sample.identity].append(sample)
            else:
                probes.append(sample)
        people = sorted({sample.person for sample in samples})
        if not probes or len(people) < 4:
            raise DatasetError(f"{folder} needs four people or more, and a second visit")
        numbers = {person: number for number, person in enumerate(people)}
        return cls(folder.resolve().name, dict(enrolment), probes, numbers)

    def in_fold(self, sample: Sample, fold: str) -> bool:
        return self.people[sample.person] % 2 in FOLDS[fold]

    def files(self) -> dict[str, list[Path]]:
        return {hand: [shot.path for shot in shots] for hand, shots in self.enrolment.items()}

    def templates(self, protocol: str) -> list[list[Sample]]:
        """The shots behind each template of a protocol."""
        hands = list(self.enrolment.values())
        return hands if protocol == ALL_SHOTS else [[shot] for shots in hands for shot in shots]

    def comparisons(self, protocol: str, scores: Array, fold: str = "both") -> Comparisons:
        """`scores` has a row for each probe and a column for each template."""
        rows, columns, same = self.select(protocol, fold)
        owners = [shots[0] for shots in self.templates(protocol)]
        return Comparisons.of(
            scores[np.ix_(rows, columns)],
            same,
            np.array([self.people[probe.person] for probe in self.probes])[rows],
            np.array([self.people[owner.person] for owner in owners])[columns],
        )

    def select(self, protocol: str, fold: str) -> tuple[Mask, Mask, Mask]:
        """A fold's probes and templates, and which of their pairs show one hand."""
        owners = [shots[0] for shots in self.templates(protocol)]
        rows = np.array([self.in_fold(probe, fold) for probe in self.probes])
        columns = np.array([self.in_fold(owner, fold) for owner in owners])
        probed = np.array([probe.identity for probe in self.probes])[rows]
        return rows, columns, probed[:, None] == np.array([o.identity for o in owners])[columns]


def raw_scores(visits: Visits, protocol: str, workers: Workers) -> Array:
    """Probes × templates × the fields of `Scores`; NaN where an image shows no hand."""
    groups = visits.templates(protocol)
    title = f"{visits.name}, {protocol}"
    enrolled = workers.map(f"{title}: enrolling", _templates, [(group,) for group in groups])
    gallery = gallery_of({str(column): templates for column, templates in enumerate(enrolled)})
    jobs = [(probes, gallery, len(groups)) for probes in chunks(visits.probes, PROBES_A_JOB)]
    return np.concatenate(list(workers.map(f"{title}: scoring", _score, jobs)))


def _extract(sample: Sample) -> Template | None:
    return DoorMatcher().extract(read_image(sample.path))


def _templates(shots: Sequence[Sample]) -> list[Template]:
    return merged([template for template in map(_extract, shots) if template])


def _score(probes: Sequence[Sample], gallery: Gallery, columns: int) -> Array:
    scores = np.full((len(probes), columns, len(Scores._fields)), np.nan, np.float32)
    for row, probe in enumerate(map(_extract, probes)):
        for column, best in best_by_label(gallery, probe).items() if probe else ():
            scores[row, int(column)] = best.parts
    return scores
