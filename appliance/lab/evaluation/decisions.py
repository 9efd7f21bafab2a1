"""What the door itself would have decided: with its quality gates, shortlist and threshold."""

from collections import Counter
from collections.abc import Sequence

from appliance.biometrics.matching.decision import Decision, Outcome
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.retry import ADVICE, Retry
from appliance.biometrics.template import Template
from appliance.images import UnreadableImageError, read_image
from appliance.lab.dataset import Sample
from appliance.lab.door.enrolling import enrol_hand
from appliance.lab.door.galleries import gallery_of
from appliance.lab.evaluation.protocols import Trial
from appliance.lab.evaluation.results import DecisionCount
from appliance.lab.workers import PROBES_A_JOB, Workers, chunks

HANDS, SHOTS, MEMBERS, STRANGERS = "hands", "enrolment images", "members", "strangers"
# Listed even when they never happen.
HEADLINES = (
    (HANDS, "enrolled"),
    (HANDS, "failed to enrol"),
    (SHOTS, "accepted"),
    (MEMBERS, "let in"),
    (MEMBERS, "let in under a wrong name"),
    (STRANGERS, "let in"),
)


def door_decisions(trials: Sequence[Trial], workers: Workers) -> list[DecisionCount]:
    """The trials share their probes, and differ in who is enrolled."""
    counts = Counter(dict.fromkeys(HEADLINES, 0))
    files = {hand[0].identity: [s.path for s in hand] for t in trials for hand in t.gallery}
    enrolled = {}
    results = workers.map("Enrolling", enrol_hand, [(paths,) for paths in files.values()])
    for (templates, refusals), identity in zip(results, files, strict=True):
        enrolled[identity] = templates
        counts[HANDS, "enrolled" if templates else "failed to enrol"] += 1
        counts[SHOTS, "accepted"] += len(files[identity]) - len(refusals)
        # What follows the colon is advice, or a path.
        counts.update((SHOTS, reason.partition(":")[0]) for _, reason in refusals)

    members = [[hand[0].identity for hand in trial.gallery] for trial in trials]
    doors = [(set(hands), gallery_of({h: enrolled[h] for h in hands})) for hands in members]
    jobs = [(probes, doors) for probes in chunks(trials[0].probes, PROBES_A_JOB)]
    for events in workers.map("Deciding", _decide, jobs):
        counts.update(events)
    return [
        DecisionCount(who, outcome, count, sum(n for (w, _), n in counts.items() if w == who))
        for group in (HANDS, SHOTS, MEMBERS, STRANGERS)
        for (who, outcome), count in counts.items()
        if who == group
    ]


def _decide(
    probes: Sequence[Sample], doors: list[tuple[set[str], Gallery]]
) -> list[tuple[str, str]]:
    events = []
    for probe in probes:
        scanned = _scan(probe)
        for members, gallery in doors:
            who = MEMBERS if probe.identity in members else STRANGERS
            if isinstance(scanned, str):
                events.append((who, scanned))
            else:
                events.append((who, _outcome(gallery.identify(scanned), who, probe.identity)))
    return events


def _scan(probe: Sample) -> Template | str:
    try:
        result = scan(read_image(probe.path))
    except UnreadableImageError:
        return "unreadable"
    return f"asked again: {result.advice}" if isinstance(result, Retry) else result


def _outcome(decision: Decision, who: str, identity: str) -> str:
    if decision.advice:
        return f"asked again: {ADVICE[decision.advice]}"
    if decision.outcome is not Outcome.MATCH:
        return "asked for an ID" if decision.outcome is Outcome.NEEDS_ID else "refused"
    misnamed = who == MEMBERS and decision.person_id != identity
    return "let in under a wrong name" if misnamed else "let in"
