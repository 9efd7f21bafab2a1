"""What the door decides, with its gates, shortlist and thresholds."""

from collections.abc import Iterator, Sequence

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching.decision import Decision
from appliance.biometrics.matching.fusion import claim_threshold, search_threshold
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.retry import Retry
from appliance.images import read_image
from appliance.lab.dataset import Sample
from appliance.lab.door.enrolling import enrol_hand
from appliance.lab.door.galleries import Enrolled, gallery_of
from appliance.lab.door.moves import MOVES
from appliance.lab.door.tables import share, table
from appliance.lab.door.trials import FOLDS, Visits
from appliance.lab.workers import PROBES_A_JOB, Workers, chunks
from appliance.settings.recognition import Level

GALLERY_SIZES = (100, 1_000, 10_000)


def enrol_set(visits: Visits, workers: Workers) -> Enrolled:
    files = visits.files()
    hands = workers.map(f"{visits.name}: enrolling", enrol_hand, [(one,) for one in files.values()])
    return {hand: templates for (templates, _), hand in zip(hands, files, strict=True)}


def decide(
    probes: Sequence[Sample], gallery: Gallery, move: str = "as taken"
) -> list[Decision | Retry]:
    return [decision_for(MOVES[move](read_image(probe.path)), gallery) for probe in probes]


def decision_for(frame: Array, gallery: Gallery) -> Decision | Retry:
    probe = scan(frame)
    return probe if isinstance(probe, Retry) else gallery.identify(probe)


def admitted(probe: Sample, decision: Decision | Retry) -> bool:
    return isinstance(decision, Decision) and decision.person_id == probe.identity


def admission_tables(sets: Sequence[Visits], workers: Workers) -> Iterator[str]:
    first_tries, thresholds, strangers = [], [], []
    for visits in sets:
        enrolled = enrol_set(visits, workers)
        gallery = gallery_of(enrolled)
        jobs = [(probes, gallery) for probes in chunks(visits.probes, PROBES_A_JOB)]
        decisions = [
            d for part in workers.map(f"{visits.name}: deciding", decide, jobs) for d in part
        ]
        tries = list(zip(visits.probes, decisions, strict=True))
        got_in = {probe.identity for probe, decision in tries if admitted(probe, decision)}
        for fold in FOLDS:
            results = [admitted(*one) for one in tries if visits.in_fold(one[0], fold)]
            hands = [h for h, (shot, *_) in visits.enrolment.items() if visits.in_fold(shot, fold)]
            returning = {probe.identity for probe in visits.probes}.intersection(hands)
            shut_out = {hand for hand in hands if not enrolled[hand]} | (returning - got_in)
            counts = share(sum(results), len(results)), f"{len(shut_out)} of {len(hands)}"
            first_tries.append([visits.name, fold, *counts])
        thresholds.append([visits.name, *_by_threshold(visits, gallery)])
        for size in (1, 5, len(enrolled) // 2, len(enrolled)):
            groups = [g for g in chunks(list(enrolled.items()), size) if len(g) == size][:2]
            small = [(visits.probes, gallery_of(dict(group))) for group in groups]
            wrong = sum(
                isinstance(decision, Decision) and decision.person_id not in (None, probe.identity)
                for part in workers.map(f"{visits.name}: {size} enrolled", decide, small)
                for probe, decision in zip(visits.probes, part, strict=True)
            )
            strangers.append([visits.name, size, f"{len(small) * len(visits.probes):,}", wrong])
    header = ["Set", "Fold", "Admitted", "Hands that cannot enrol, or never get in"]
    yield table("First try admitted, every hand enrolled", header, first_tries)
    sizes = [f"{size:,} hands" for size in GALLERY_SIZES]
    yield table("First try admitted, by threshold", ["Set", "ID + hand", *sizes], thresholds)
    header = ["Set", "Hands enrolled", "Tries", "Strangers admitted or wrong names"]
    yield table("Wrong admissions", header, strangers)


def _by_threshold(visits: Visits, gallery: Gallery) -> list[str]:
    scanned = ((scan(read_image(probe.path)), probe.identity) for probe in visits.probes)
    scores = np.array(
        [0 if isinstance(one, Retry) else gallery.verify(one, hand).score for one, hand in scanned]
    )
    needed = [search_threshold(Level.STANDARD, size) for size in GALLERY_SIZES]
    return [f"{np.mean(scores >= bar):.1%}" for bar in (claim_threshold(Level.STANDARD), *needed)]
