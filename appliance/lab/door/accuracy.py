"""Error rates, each score's own worth and the calibration's check, from raw scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching.fusion import fuse, likeness
from appliance.lab.door.tables import table
from appliance.lab.door.trials import ALL_SHOTS, ONE_SHOT, Visits, raw_scores
from appliance.lab.metrics import Comparisons, intervals_by_person
from appliance.lab.workers import Workers

PARTS = ("ridge", "ICA", "LEM")
CHECKED_SCORES = (2, 3, 4, 5)


@dataclass(frozen=True)
class Trial:
    visits: Visits
    protocol: str
    raw: Array

    @property
    def title(self) -> str:
        return f"{self.visits.name}, {self.protocol}"

    def comparisons(self, scores: Array, fold: str) -> Comparisons:
        return self.visits.comparisons(self.protocol, np.nan_to_num(scores, nan=-np.inf), fold)


def accuracy_tables(sets: Sequence[Visits], workers: Workers) -> Iterator[str]:
    trials = [
        Trial(visits, protocol, raw_scores(visits, protocol, workers))
        for visits in sets
        for protocol in (ONE_SHOT, ALL_SHOTS)
    ]
    yield _error_rates(trials)
    yield _each_alone(trials)
    yield _calibration_check(trials)


def _error_rates(trials: Sequence[Trial]) -> str:
    rows = []
    for trial in trials:
        for fold in ("check", "both"):
            found = trial.comparisons(fuse(trial.raw), fold)
            eer, missed = float(found.curve.eer()), float(found.curve.fnmr_at(0))
            intervals = intervals_by_person(found, 0)
            rows.append(
                [
                    trial.title,
                    fold,
                    f"{len(found.genuine):,} / {len(found.impostor):,}",
                    "{:.2%} ({:.2%}–{:.2%})".format(eer, *intervals["eer"]),
                    f"{round(missed * len(found.genuine))} = "
                    + "{:.1%} ({:.1%}–{:.1%})".format(missed, *intervals["fnmr"]),
                ]
            )
    header = ["Trial", "Fold", "Genuine / impostor pairs", "EER", "Missed with no false match"]
    return table("Error rates", header, rows)


def _each_alone(trials: Sequence[Trial]) -> str:
    rows = []
    for part, name in enumerate(PARTS):
        curves = [trial.comparisons(trial.raw[..., part], "both").curve for trial in trials]
        rows.append([name, *(f"{c.eer():.2%} / {c.fnmr_at(0):.1%}" for c in curves)])
    return table("Each score alone: EER / missed", ["Score", *(x.title for x in trials)], rows)


def _calibration_check(trials: Sequence[Trial]) -> str:
    """Strangers' pairs that the fit never saw, with no help from the allowance for marks."""
    rows = []
    for trial in trials:
        found = trial.comparisons(likeness(trial.raw), "both")
        unseen = found.impostor[(found.impostor_people % 2).any(axis=1)]
        cells = [f"{len(unseen) / 10**s:,.1f} / {(unseen >= s).sum():,}" for s in CHECKED_SCORES]
        rows.append([trial.title, f"{len(unseen):,}", *cells, f"{unseen.max():.1f}"])
    header = ["Trial", "Pairs", *(f"Score ≥ {score}" for score in CHECKED_SCORES), "Highest"]
    return table("Calibration: predicted / found", header, rows)
