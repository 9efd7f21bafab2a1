"""The door under ordinary placement, and against marks that two people share."""

from collections.abc import Iterator, Sequence

import numpy as np

from appliance.biometrics.matching.fusion import search_threshold
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.retry import Retry
from appliance.biometrics.template import Template
from appliance.images import read_image
from appliance.lab.dataset import Sample
from appliance.lab.door.admission import admitted, decide, enrol_set
from appliance.lab.door.galleries import gallery_of
from appliance.lab.door.marks import PAINTERS, paint
from appliance.lab.door.moves import MOVES
from appliance.lab.door.tables import table
from appliance.lab.door.trials import Visits
from appliance.lab.workers import Workers

STRANGERS_A_MARK = 8


def robustness_tables(
    sets: Sequence[Visits], workers: Workers, fold: str, seeds: Sequence[int]
) -> Iterator[str]:
    placements, marks = [], []
    for visits in sets:
        gallery = gallery_of(enrol_set(visits, workers))
        probes = [probe for probe in visits.probes if visits.in_fold(probe, fold)]
        moved = workers.map(f"{visits.name}: moves", decide, [(probes, gallery, m) for m in MOVES])
        placements.append([f"{sum(map(admitted, probes, x)) / len(x):.1%}" for x in moved])
        jobs = [(probes, gallery, kind, seeds) for kind in PAINTERS]
        marks.append(list(workers.map(f"{visits.name}: marks", _try_mark, jobs)))
    names = [visits.name for visits in sets]
    yield table(
        f"First try admitted, by placement ({fold} fold)",
        ["Placement", *names],
        zip(MOVES, *placements, strict=True),
    )
    yield table(
        f"Shared marks ({fold} fold)",
        ["Mark", *(f"{name}: {what}" for name in names for what in ("strangers in", "owners in"))],
        [[kind, *sum(cells, ())] for kind, *cells in zip(PAINTERS, *marks, strict=True)],
    )


def strangers_admitted(hands: Sequence[Sample], kind: str, seed: int) -> tuple[int, int]:
    """Give every hand one mark, enrol each alone and try the others: (admitted, pairs)."""
    frames = [paint(read_image(hand.path), kind, seed) for hand in hands]
    shots = (scan(frame, enrolling=True) for frame in frames)
    gallery = gallery_of(
        {str(n): [one] for n, one in enumerate(shots) if isinstance(one, Template)}
    )
    threshold = search_threshold(gallery.level, 1)
    count = sum(
        one.score >= threshold and one.person_id != str(number)
        for number, probe in enumerate(map(scan, frames))
        if isinstance(probe, Template)
        for one in gallery.candidates(probe)
    )
    return count, len(hands) * (len(hands) - 1)


def _try_mark(
    probes: Sequence[Sample], gallery: Gallery, kind: str, seeds: Sequence[int]
) -> tuple[str, str]:
    """Strangers with the enrolled hand's mark, and marked owners against their clean templates."""
    one_each = list({probe.identity: probe for probe in probes}.values())
    counts, owners = [], []
    for seed in seeds:
        order = np.random.default_rng(seed).permutation(len(one_each))
        hands = [one_each[index] for index in order[:STRANGERS_A_MARK]]
        counts.append(strangers_admitted(hands, kind, seed))
        for hand in hands[:2]:
            probe = scan(paint(read_image(hand.path), kind, seed))
            owners.append(not isinstance(probe, Retry) and admitted(hand, gallery.identify(probe)))
    return "{}/{}".format(*np.sum(counts, axis=0)), f"{np.mean(owners):.0%}"
