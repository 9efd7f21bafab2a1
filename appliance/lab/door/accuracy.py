"""Error rates, the fusion's worth and the calibration's check, from raw scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching.fusion import CALIBRATION, Calibration, fuse
from appliance.lab.door.calibration import Pairs, fit
from appliance.lab.door.tables import table
from appliance.lab.door.trials import ALL_SHOTS, FOLDS, ONE_SHOT, Visits, raw_scores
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

    def pairs(self, fold: str) -> Pairs:
        rows, columns, same = self.visits.select(self.protocol, fold)
        raw = self.raw[np.ix_(rows, columns)]
        read = ~np.isnan(raw[..., 0])
        return raw[same & read], raw[~same & read]

    def comparisons(self, calibration: Calibration, fold: str, doubt: bool = True) -> Comparisons:
        scores = np.nan_to_num(fuse(self.raw * [1, 1, 1, doubt, 1], calibration), nan=-np.inf)
        return self.visits.comparisons(self.protocol, scores, fold)


def accuracy_tables(sets: Sequence[Visits], workers: Workers) -> Iterator[str]:
    trials = [
        Trial(visits, protocol, raw_scores(visits, protocol, workers))
        for visits in sets
        for protocol in (ONE_SHOT, ALL_SHOTS)
    ]
    tuning = [trial.pairs("tuning") for trial in trials]
    yield f"In use: {CALIBRATION}\nFitted to the tuning fold now: {fit(tuning)}\n"
    yield _error_rates(trials)
    yield _fusion(trials, tuning)
    yield _calibration_check(trials)


def _error_rates(trials: Sequence[Trial]) -> str:
    rows = []
    for trial in trials:
        for fold in FOLDS:
            found = trial.comparisons(CALIBRATION, fold)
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


def _fusion(trials: Sequence[Trial], tuning: Sequence[Pairs]) -> str:
    """Each variant is refitted on the tuning fold, and judged without the doubt check."""
    variants: dict[str, tuple[int, ...]] = {"all three": (0, 1, 2)}
    for index, name in enumerate(PARTS):
        variants[f"{name} alone"] = (index,)
    for index, name in enumerate(PARTS):
        variants[f"without {name}"] = tuple({0, 1, 2} - {index})
    rows = []
    for name, parts in variants.items():
        calibration = fit(tuning, parts)
        curves = [trial.comparisons(calibration, "both", doubt=False).curve for trial in trials]
        rows.append([name, *(f"{c.eer():.2%} / {c.fnmr_at(0):.1%}" for c in curves)])
    return table("Fusion: EER / missed", ["Scores", *(trial.title for trial in trials)], rows)


def _calibration_check(trials: Sequence[Trial]) -> str:
    """Strangers' pairs that the fit never saw, with no help from the doubt check."""
    rows = []
    for trial in trials:
        found = trial.comparisons(CALIBRATION, "both", doubt=False)
        unseen = found.impostor[(found.impostor_people % 2).any(axis=1)]
        cells = [f"{len(unseen) / 10**s:,.1f} / {(unseen >= s).sum():,}" for s in CHECKED_SCORES]
        rows.append([trial.title, f"{len(unseen):,}", *cells, f"{unseen.max():.1f}"])
    header = ["Trial", "Pairs", *(f"Score ≥ {score}" for score in CHECKED_SCORES), "Highest"]
    return table("Calibration: predicted / found", header, rows)
