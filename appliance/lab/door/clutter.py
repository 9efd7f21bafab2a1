"""Small fists among sleeves, bodies and furniture, and things that are not hands at all."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from appliance.biometrics.matching.decision import Decision
from appliance.biometrics.pipeline import scan
from appliance.biometrics.template import Template
from appliance.images import read_image
from appliance.lab.dataset import DatasetError
from appliance.lab.door.admission import decision_for
from appliance.lab.door.enrolling import enrol_hand
from appliance.lab.door.galleries import gallery_of
from appliance.lab.door.tables import table
from appliance.lab.door.things import things


def clutter_tables(folder: Path | None) -> Iterator[str]:
    enrols = [isinstance(scan(frame, enrolling=True), Template) for _, frame in things()]
    yield table("Things that are not hands", ["Tried", "Enrolled"], [[len(enrols), sum(enrols)]])
    if folder:
        yield table("Clutter", ["Outcome", "Count"], sorted(clutter_outcomes(folder).items()))


def clutter_outcomes(folder: Path) -> Counter[str]:
    """Files are named HAND-TIME.png. Each half of a hand's is enrolled, and the other tried."""
    files = defaultdict(list)
    for path in sorted(folder.glob("*-*.png")):
        files[path.name.partition("-")[0]].append(path)
    if not files:
        raise DatasetError(f"{folder} has no files named HAND-TIME.png")
    outcomes = Counter({"images given a wrong name": 0})
    for half in (0, 1):
        enrolled = {hand: enrol_hand(paths[half::2])[0] for hand, paths in files.items()}
        gallery = gallery_of(enrolled)
        for hand, paths in files.items():
            outcomes["enrolments made" if enrolled[hand] else "enrolments refused"] += 1
            for path in paths[1 - half :: 2]:
                decision = decision_for(read_image(path), gallery)
                if not isinstance(decision, Decision) or decision.advice:
                    outcomes["images given advice"] += 1
                elif decision.person_id is None:
                    outcomes["images refused"] += 1
                else:
                    right = decision.person_id == hand
                    outcomes["images admitted" if right else "images given a wrong name"] += 1
    return outcomes
