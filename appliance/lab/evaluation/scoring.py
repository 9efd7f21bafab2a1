"""Make each comparison that the runs need, once, however many of them share it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from appliance.lab.dataset import Sample
from appliance.lab.evaluation.extraction import Extracted
from appliance.lab.evaluation.plan import Run
from appliance.lab.evaluation.protocols import Trial
from appliance.lab.methods.base import RegionMatcher
from appliance.lab.methods.eigenveins import EigenveinMatcher
from appliance.lab.methods.registry import make_matcher
from appliance.lab.methods.subspaces import METRICS, SubspaceMatcher
from appliance.lab.thesis.region import REGION_PX
from appliance.lab.workers import Workers, chunks

# Every job enrols its entries and prepares its probes anew. These shapes, in entries and probes,
# keep that a small share of a job that takes the door about half a minute.
SINGLE_SHOTS_JOB = (500, 100)
MERGED_SHOTS_JOB = (90, 600)

# Images go by number here. An entry is the usable shots that make one template.
Entry = tuple[int, ...]
Gallery = tuple[Entry, ...]


@dataclass(frozen=True)
class _Fit:
    """What a score depends on besides its two hands: for a learnt method, the whole gallery."""

    method: str
    side_px: int = REGION_PX
    gallery: Gallery | None = None


class ScoreBook:
    def __init__(
        self, runs: Sequence[Run], extracted: dict[Sample, Extracted], workers: Workers
    ) -> None:
        self._numbers = {sample: number for number, sample in enumerate(extracted)}
        self._templates = [each.templates for each in extracted.values()]
        self._columns: dict[_Fit, dict[Entry, tuple[np.ndarray, np.ndarray]]] = defaultdict(dict)
        # Undivided blocks go first, so that no core is left with a long job at the end.
        blocks = sorted(self._blocks(runs), key=lambda block: len(block[2]))
        jobs = [self._job(fit, entries, part) for fit, entries, parts in blocks for part in parts]
        results = workers.map("Comparing", _score, jobs)
        for fit, entries, parts in blocks:
            scores = np.concatenate([next(results) for _ in parts], axis=1)
            probes, columns = np.concatenate(parts), self._columns[fit]
            for place, entry in enumerate(entries):
                columns[entry] = probes, scores[:, :, place]
        next(results, None)  # Lets the progress bar finish.

    def tables(self, method: str, trial: Trial, side_px: int) -> np.ndarray:
        """(metrics, probes, hands), with -inf for failures. Only subspaces have three metrics."""
        fit, hands, probes = self._request(method, trial, side_px)
        metrics = len(METRICS) if isinstance(make_matcher(method), SubspaceMatcher) else 1
        tables = np.full((metrics, len(probes), len(hands)), -np.inf, np.float32)
        rows = np.flatnonzero([method in self._templates[probe] for probe in probes])
        columns = self._columns[fit]
        for place, entries in enumerate(hands if rows.size else []):
            for entry in entries:
                scored, scores = columns[entry]
                found = scores[:, np.searchsorted(scored, probes[rows])]
                tables[:, rows, place] = np.maximum(tables[:, rows, place], found)
        return tables

    def _request(
        self, method: str, trial: Trial, side_px: int
    ) -> tuple[_Fit, list[list[Entry]], np.ndarray]:
        """The entries whose best score is each hand's, and the probes."""
        numbered = ([self._numbers[shot] for shot in shots] for shots in trial.gallery)
        usable = [tuple(n for n in shots if method in self._templates[n]) for shots in numbered]
        probes = np.array([self._numbers[probe] for probe in trial.probes])
        matcher = make_matcher(method)
        whole = [[entry] if entry else [] for entry in usable]
        if isinstance(matcher, SubspaceMatcher | EigenveinMatcher):
            return _Fit(method, side_px, tuple(filter(None, usable))), whole, probes
        if isinstance(matcher, RegionMatcher):
            return _Fit(method), [[(shot,) for shot in entry] for entry in usable], probes
        return _Fit(method), whole, probes

    def _blocks(self, runs: Sequence[Run]) -> Iterator[tuple[_Fit, Gallery, list[Sequence[int]]]]:
        """Entries that meet the same probes, and those probes in order, cut into jobs."""
        wanted: dict[_Fit, dict[Entry, set[frozenset[int]]]] = defaultdict(lambda: defaultdict(set))
        for run in runs:
            for method in run.scorers:
                for trial in run.protocol.trials:
                    fit, hands, probes = self._request(method, trial, run.side_px)
                    usable = frozenset(p for p in probes.tolist() if method in self._templates[p])
                    probes_of = wanted[fit]
                    for entry in (entry for entries in hands for entry in entries if usable):
                        probes_of[entry].add(usable)
        for fit, probes_of in wanted.items():
            union = cache(lambda probe_sets: frozenset().union(*probe_sets))
            alike = defaultdict(list)
            for entry, probe_sets in probes_of.items():
                alike[union(frozenset(probe_sets)), _job_shape(fit, entry)].append(entry)
            for (probe_set, shape), entries in alike.items():
                most_entries, most_probes = shape or (len(entries), len(probe_set))
                parts = chunks(sorted(probe_set), most_probes)
                for some in chunks(entries, most_entries):
                    yield fit, tuple(some), parts

    def _job(self, fit: _Fit, entries: Gallery, probes: Sequence[int]) -> tuple[Any, ...]:
        def templates(numbers: Sequence[int]) -> list[Any]:
            return [self._templates[number][fit.method] for number in numbers]

        return fit.method, fit.side_px, [templates(entry) for entry in entries], templates(probes)


def _job_shape(fit: _Fit, entry: Entry) -> tuple[int, int] | None:
    """None for a learnt method, which would have to learn again in every part."""
    if fit.gallery is not None:
        return None
    return SINGLE_SHOTS_JOB if len(entry) == 1 else MERGED_SHOTS_JOB


def _score(method: str, side_px: int, hands: list[list[Any]], probes: list[Any]) -> np.ndarray:
    matcher = make_matcher(method)
    if isinstance(matcher, SubspaceMatcher):
        matcher = type(matcher)(side_px)
    matcher.fit(
        [shot for shots in hands for shot in shots],
        [str(place) for place, shots in enumerate(hands) for _ in shots],
    )
    if isinstance(matcher, SubspaceMatcher):
        scores = np.array([matcher.score_table(probes, metric) for metric in METRICS])
    else:
        scores = np.array([[matcher.scores(probe) for probe in probes]])
    tables = np.full((len(scores), len(probes), len(hands)), -np.inf, np.float32)
    tables[:, :, [int(label) for label in matcher.labels]] = scores
    return tables
