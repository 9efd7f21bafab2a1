"""What recognition loses between an image file and the same image seen by the simulated camera."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching.decision import Decision
from appliance.biometrics.matching.enrolment import merge_shots
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.template import Template
from appliance.images import read_image
from appliance.lab.dataset import Sample
from appliance.lab.door.trials import Visits
from appliance.scanner import messages
from hw_sim.optics.harness import Harness


def compare_paths(visits: Visits) -> dict[str, list[Decision | None]]:
    """Enrol each hand from its first visit and identify the later ones; None is a miss."""
    enrolments, probes = visits.enrolment, visits.probes
    gallery = Gallery()
    for hand in _enrol(enrolments, lambda image: scan(image, enrolling=True)):
        gallery.add(hand.hand_id, hand.person_id, hand.template)
    scans = (scan(read_image(probe.path)) for probe in probes)
    from_files = [gallery.identify(each) if isinstance(each, Template) else None for each in scans]

    with tempfile.TemporaryDirectory() as folder, Harness(Path(folder)) as harness:

        def shoot(image: Array) -> Template | None:
            answer = harness.place(image)
            taken = isinstance(answer, messages.ShotTaken)
            return Template.from_bytes(answer.template) if taken else None

        harness.commands.append(messages.Enrol(turn=1))
        hands = tuple(_enrol(enrolments, shoot))
        harness.commands += [messages.AddHands(hands), messages.Identify(turn=2)]
        answers = [harness.place(read_image(probe.path)) for probe in probes]
    by_camera = [each.decision if isinstance(each, messages.Decided) else None for each in answers]
    return {
        path: [
            d if d and d.person_id == p.identity else None
            for d, p in zip(found, probes, strict=True)
        ]
        for path, found in (("files", from_files), ("camera", by_camera))
    }


def _enrol(
    enrolments: dict[str, list[Sample]], shoot: Callable[[Array], object]
) -> Iterable[messages.EnrolledHand]:
    for identity, samples in enrolments.items():
        results = (shoot(read_image(sample.path)) for sample in samples)
        shots = [result for result in results if isinstance(result, Template)]
        if shots and isinstance(merged := merge_shots(shots), Template):
            yield messages.EnrolledHand(identity, identity, merged.to_bytes())
