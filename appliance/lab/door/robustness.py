"""The door under ordinary placement, with troubled hands, and against shared marks."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from appliance.biometrics.matching.decision import Decision
from appliance.biometrics.matching.fusion import search_threshold
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import Reading, gate, read
from appliance.biometrics.template import Template
from appliance.images import read_image
from appliance.lab.dataset import Sample
from appliance.lab.door.admission import admitted, decide, decision_for, enrol_set
from appliance.lab.door.galleries import gallery_of
from appliance.lab.door.marks import MARKS
from appliance.lab.door.moves import MOVES
from appliance.lab.door.painting import Photo
from appliance.lab.door.tables import table
from appliance.lab.door.trials import Visits
from appliance.lab.door.troubles import TROUBLES
from appliance.lab.workers import Workers

STRANGERS_A_MARK = 12
OWNERS_A_MARK = 2


def robustness_tables(
    sets: Sequence[Visits], workers: Workers, fold: str, seeds: Sequence[int]
) -> Iterator[str]:
    placements, troubles, marks = [], [], []
    for visits in sets:
        gallery = gallery_of(enrol_set(visits, workers))
        probes = [probe for probe in visits.probes if visits.in_fold(probe, fold)]
        moved = workers.map(f"{visits.name}: moves", decide, [(probes, gallery, m) for m in MOVES])
        placements.append([(f"{sum(map(admitted, probes, x)) / len(x):.1%}",) for x in moved])
        jobs = [(probes, gallery, kind, seeds) for kind in TROUBLES]
        troubles.append(list(workers.map(f"{visits.name}: troubles", _try_trouble, jobs)))
        jobs = [(probes, gallery, kind, seeds) for kind in MARKS]
        marks.append(list(workers.map(f"{visits.name}: marks", _try_mark, jobs)))
    for title, kinds, results, columns in (
        ("Placement", MOVES, placements, ["in"]),
        ("Trouble", TROUBLES, troubles, ["in", "refused like a stranger"]),
        ("Mark", MARKS, marks, ["strangers in", "owners in"]),
    ):
        header = [title, *(f"{visits.name}: {what}" for visits in sets for what in columns)]
        rows = [[kind, *sum(cells, ())] for kind, *cells in zip(kinds, *results, strict=True)]
        yield table(f"{title}s ({fold} fold)", header, rows)


def troubled_outcomes(
    probes: Sequence[Sample], gallery: Gallery, kind: str, first_seed: int
) -> Counter[str]:
    """How many members get "in", a "retry", or are "refused" like strangers."""
    outcomes = Counter[str]()
    for seed, probe in enumerate(probes, first_seed):
        frame = Photo(read_image(probe.path)).painted(TROUBLES[kind], seed)
        decision = decision_for(frame, gallery)
        refused = isinstance(decision, Decision) and not decision.advice
        outcomes["in" if admitted(probe, decision) else "refused" if refused else "retry"] += 1
    return outcomes


def strangers_admitted(photos: Sequence[Photo], kind: str, seed: int) -> tuple[int, int]:
    """Give every hand one mark, enrol each alone and try the others: (admitted, pairs)."""
    readings = (read(photo.painted(MARKS[kind], seed)) for photo in photos)
    found = {str(n): one for n, one in enumerate(readings) if isinstance(one, Reading)}
    shots = {name: gate(one, enrolling=True) for name, one in found.items()}
    gallery = gallery_of({name: [x] for name, x in shots.items() if isinstance(x, Template)})
    threshold = search_threshold(gallery.level, 1)
    count = sum(
        one.score >= threshold and one.person_id != name
        for name, reading in found.items()
        if isinstance(probe := gate(reading, enrolling=False), Template)
        for one in gallery.candidates(probe)
    )
    return count, len(photos) * (len(photos) - 1)


def _try_trouble(
    probes: Sequence[Sample], gallery: Gallery, kind: str, seeds: Sequence[int]
) -> tuple[str, ...]:
    outcomes = troubled_outcomes(probes, gallery, kind, seeds[0])
    return tuple(f"{outcomes[name] / len(probes):.1%}" for name in ("in", "refused"))


def _try_mark(
    probes: Sequence[Sample], gallery: Gallery, kind: str, seeds: Sequence[int]
) -> tuple[str, ...]:
    """Strangers with the enrolled hand's mark, and marked owners against their clean templates."""
    hands = list({probe.identity: probe for probe in probes}.values())
    photos = [Photo(read_image(hand.path)) for hand in hands]
    counts, owners = [], []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        order = rng.permutation(len(hands))[:STRANGERS_A_MARK]
        marked = [photos[index].nudged(rng) if seed % 2 else photos[index] for index in order]
        counts.append(strangers_admitted(marked, kind, seed))
        for index in order[:OWNERS_A_MARK]:
            frame = photos[index].painted(MARKS[kind], seed)
            owners.append(admitted(hands[index], decision_for(frame, gallery)))
    return "{}/{}".format(*np.sum(counts, axis=0)), f"{np.mean(owners):.0%}"
