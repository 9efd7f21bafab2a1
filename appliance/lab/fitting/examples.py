"""Comparisons to fit on: owners, strangers, and strangers who share a mark."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching import ica
from appliance.biometrics.matching.comparison import Scores, compare
from appliance.biometrics.matching.poses import PosedProbe
from appliance.biometrics.pipeline import Reading, read
from appliance.biometrics.reading.quality import Signs
from appliance.biometrics.template import Template
from appliance.images import read_image
from appliance.lab.dataset import Sample
from appliance.lab.door.marks import FITTED_MARKS
from appliance.lab.door.matcher import merged
from appliance.lab.door.painting import Photo
from appliance.lab.door.trials import Visits
from appliance.lab.door.troubles import TROUBLES
from appliance.lab.workers import Workers, chunks

PLAIN = "plain"
CHANGES = TROUBLES | FITTED_MARKS
CHANGED_PROBES = 1500
STRANGERS_A_PLAIN_PROBE = 110
STRANGERS_A_CHANGED_PROBE = 6
HANDS_A_MARK = 12
MARKS_A_JOB = 29
# The skin finder misses more of these, so they have the most to teach.
HARD_MARKS = ("soft drawing", "faded drawing") * 6 + ("banding", "banding")
# Deep veins outweigh most marks, so some hands are faded to this contrast, as by another camera.
FADED_CONTRAST = 0.006


class Pair(IntEnum):
    OWNER = 0
    STRANGER = 1
    MARKED_STRANGER = 2


EXAMPLE = np.dtype(
    [
        ("pair", "u1"),
        ("change", "U20"),
        ("camera", "U20"),
        ("people", "i4", 2),
        ("all_shots", "?"),
        ("scores", "f4", len(Scores._fields)),
        ("signs", "f4", len(Signs._fields)),
    ]
)
Enrolled = tuple[Sample, Template, bool]
"""A template, one of its shots, and whether it has all of them."""


def collect(visits: Visits, workers: Workers) -> Array:
    """Rows of EXAMPLE. People are paired within their fold, so that either can be left out."""
    jobs, marked = list[tuple[object, ...]](), list[tuple[object, ...]]()
    for fold in ("tuning", "check"):
        hands = [(shots,) for shots in visits.enrolment.values() if visits.in_fold(shots[0], fold)]
        enrolled = [x for part in workers.map("Enrolling", _enrol, hands) for x in part]
        probes = [probe for probe in visits.probes if visits.in_fold(probe, fold)]
        changes = -(-CHANGED_PROBES // len(visits.probes))
        jobs += [(visits, some, enrolled, changes) for some in chunks(probes, 20)]
        later = {probe.identity: probe for probe in probes}
        pairs = [(visits.enrolment[hand][:2], probe) for hand, probe in later.items()]
        for turn in range(6):
            order = np.random.default_rng(turn).permutation(len(pairs))[:HANDS_A_MARK]
            marked.append((visits, [pairs[index] for index in order], len(marked)))
    parts = [
        *workers.map(f"{visits.name}: owners", _owners_and_strangers, jobs),
        *workers.map(f"{visits.name}: marks", _marked_strangers, marked),
    ]
    return np.concatenate(parts)


def _enrol(shots: Sequence[Sample]) -> list[Enrolled]:
    templates = _templates([read_image(shot.path) for shot in shots])
    whole = [(shots[0], template, True) for template in merged(templates)[:1]]
    return whole + [(shots[0], template, False) for template in templates[:2]]


def _templates(frames: Sequence[Array]) -> list[Template]:
    return [one.template for one in map(read, frames) if isinstance(one, Reading)]


def _owners_and_strangers(
    visits: Visits, probes: Sequence[Sample], enrolled: Sequence[Enrolled], changes: int
) -> Array:
    rows, codes = [], ica.encode([template for _, template, _ in enrolled])
    for probe in probes:
        rng = np.random.default_rng(visits.probes.index(probe))
        photo = Photo(read_image(probe.path))
        own = np.array([sample.identity == probe.identity for sample, *_ in enrolled])
        for change in (PLAIN, *rng.choice(list(CHANGES), changes).tolist()):
            seed, plain = int(rng.integers(10**9, 2 * 10**9)), change == PLAIN
            frame = read_image(probe.path) if plain else photo.painted(CHANGES[change], seed)
            count = STRANGERS_A_PLAIN_PROBE if plain else STRANGERS_A_CHANGED_PROBE
            chosen = [*np.flatnonzero(own), *rng.permutation(np.flatnonzero(~own))[:count]]
            others = [enrolled[index] for index in chosen]
            rows += _compared(visits, probe, frame, others, codes[chosen], change, Pair.STRANGER)
    return np.array(rows, EXAMPLE)


def _marked_strangers(
    visits: Visits, hands: Sequence[tuple[Sequence[Sample], Sample]], job: int
) -> Array:
    """Every hand gets one mark, is enrolled with it, and is tried against all."""
    photos = [[_photo(one, faded=job % 3 > 0) for one in (*shots, probe)] for shots, probe in hands]
    if job % 4:
        photos = [
            [x.nudged(np.random.default_rng([job, n])) for x in hand]
            for n, hand in enumerate(photos)
        ]
    rows, kinds = [], (*FITTED_MARKS, *HARD_MARKS)
    for number in range(job * MARKS_A_JOB, (job + 1) * MARKS_A_JOB):
        kind, both_shots = kinds[number % len(kinds)], number % 3 == job % 2
        painter, seed = FITTED_MARKS[kind], 10**9 + number
        enrolled = [
            (probe, template, both_shots)
            for (_, probe), (*shots, _) in zip(hands, photos, strict=True)
            for template in merged(
                _templates([shot.painted(painter, seed) for shot in shots[: 1 + both_shots]])
            )[:1]
        ]
        if not enrolled:
            continue
        codes = ica.encode([template for _, template, _ in enrolled])
        for (_, probe), (*_, photo) in zip(hands, photos, strict=True):
            frame, change = photo.painted(painter, seed), f"shared {kind}"
            rows += _compared(visits, probe, frame, enrolled, codes, change, Pair.MARKED_STRANGER)
    return np.array(rows, EXAMPLE)


def _photo(sample: Sample, faded: bool) -> Photo:
    photo = Photo(read_image(sample.path))
    if faded and isinstance(reading := read(photo.frame), Reading):
        share = FADED_CONTRAST / np.exp(reading.signs.contrast)
        return Photo(photo.faded(share)) if share < 0.7 else photo
    return photo


def _compared(
    visits: Visits,
    probe: Sample,
    frame: Array,
    enrolled: Sequence[Enrolled],
    codes: Array,
    change: str,
    stranger: Pair,
) -> list[tuple[object, ...]]:
    reading = read(frame)
    if not isinstance(reading, Reading):
        return []
    posed, rows = PosedProbe(reading.template), list[tuple[object, ...]]()
    for found in ica.search(posed, codes):
        owner, template, all_shots = enrolled[found.row]
        pair = Pair.OWNER if owner.identity == probe.identity else stranger
        people = visits.people[probe.person], visits.people[owner.person]
        scores = compare(posed, template, found)
        rows.append((pair, change, visits.name, people, all_shots, scores, reading.signs))
    return rows
