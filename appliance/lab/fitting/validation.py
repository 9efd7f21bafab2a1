"""How the fitted models do on people, and on a camera, that they were not fitted on."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching.comparison import Scores
from appliance.biometrics.matching.fusion import fuse, search_threshold
from appliance.biometrics.reading.quality import WORTH_COMPARING, chance_of_match, worth_enrolling
from appliance.lab.door.tables import table
from appliance.lab.fitting.examples import PLAIN, Pair
from appliance.lab.fitting.models import fit_fusion, fit_quality
from appliance.settings.recognition import Level

ABLATIONS = {
    "All": (),
    "Without ICA": ("ica",),
    "Without LEM": ("lem",),
    "Without either": ("ica", "lem"),
    "The ridge score, ICA and LEM alone": Scores._fields[3:],
}


@dataclass(frozen=True)
class LeftOut:
    """Each example is judged by models that were fitted without its group."""

    examples: Array
    admitted: Array
    enrollable: Array

    @classmethod
    def by(cls, groups: Array, examples: Array, without: Collection[str] = ()) -> "LeftOut":
        scores, chances, enrollable = np.zeros((3, len(examples)))
        for group in np.unique(groups):
            left_out, others = groups == group, examples[groups != group]
            fusion = fit_fusion(others, without)
            scores[left_out] = fuse(examples["scores"][left_out], fusion)
            quality = fit_quality(others, fusion)
            chances[left_out] = chance_of_match(examples["signs"][left_out], quality)
            enrollable[left_out] = worth_enrolling(examples["signs"][left_out], quality)
        admitted = (scores >= search_threshold(Level.STANDARD, 1)) & (chances >= WORTH_COMPARING)
        return cls(examples, admitted, enrollable > 0)

    def cells(self, camera: str) -> list[str]:
        pair, own = self.examples["pair"], self.examples["camera"] == camera
        owner = own & (pair == Pair.OWNER) & self.examples["all_shots"]
        plain = self.examples["change"] == PLAIN
        strangers = (
            self.admitted[own & (pair == x)] for x in (Pair.STRANGER, Pair.MARKED_STRANGER)
        )
        shares = (
            self.enrollable[owner & plain],
            self.admitted[owner & plain],
            self.admitted[owner & ~plain],
        )
        return [
            *(f"{x.mean():.1%}" for x in shares),
            *(f"{x.sum()} of {len(x):,}" for x in strangers),
        ]


def validation_tables(examples: Array) -> Iterator[str]:
    cameras, folds = np.unique(examples["camera"]).tolist(), examples["people"][:, 0] % 2
    columns = [
        "Set",
        "Shots that can enrol",
        "Owners in",
        "Troubled owners in",
        "Strangers in",
        "Marked strangers in",
    ]
    groups = {"The people's fold": folds} | (
        {"The camera": examples["camera"]} if cameras[1:] else {}
    )
    splits = {name: LeftOut.by(group, examples) for name, group in groups.items()}
    rows = [[name, x, *split.cells(x)] for name, split in splits.items() for x in cameras]
    yield table("Left out of the fit", ["Left out", *columns], rows)
    splits = {name: LeftOut.by(folds, examples, without) for name, without in ABLATIONS.items()}
    rows = [[name, x, *split.cells(x)[1:]] for name, split in splits.items() for x in cameras]
    yield table("What each score adds", ["Scores", columns[0], *columns[2:]], rows)
