"""Enrol image files as the door would enrol their hands."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from appliance.biometrics.matching.enrolment import merge_agreeing
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.retry import Hint, Retry
from appliance.biometrics.template import Template
from appliance.images import UnreadableImageError, read_image
from appliance.lab.door.galleries import add_label
from appliance.lab.workers import Workers
from appliance.settings.recognition import Level

Refusal = tuple[Path, str]


def enrol_files(
    shots: Mapping[str, Sequence[Path]],
    report: Callable[[Path, str], None],
    level: Level = Level.STANDARD,
) -> Gallery:
    """A gallery whose people are the labels. `report` gets each image left out, and why."""
    gallery = Gallery(level)
    workers = Workers.for_images(sum(map(len, shots.values())))
    enrolled = workers.map("Enrolling", enrol_hand, [(paths,) for paths in shots.values()])
    for (templates, refusals), label in zip(enrolled, shots, strict=True):
        for refusal in refusals:
            report(*refusal)
        add_label(gallery, label, templates)
    return gallery


def enrol_hand(paths: Sequence[Path]) -> tuple[list[Template], list[Refusal]]:
    """For each pose shown, one template from the largest set of shots that agree."""
    refusals = []
    accepted: list[tuple[Path, Template]] = []
    for path in paths:
        try:
            shot = scan(read_image(path), enrolling=True)
        except UnreadableImageError as error:
            refusals.append((path, str(error)))
            continue
        if isinstance(shot, Retry):
            refusals.append((path, shot.advice))
        else:
            accepted.append((path, shot))
    templates: list[Template] = []
    for template, members in merge_agreeing([shot for _, shot in accepted]):
        if any(kept.pose is template.pose for kept in templates):
            advice = Retry(Hint.SHOTS_DISAGREE).advice
            refusals += [(accepted[member][0], advice) for member in members]
        else:
            templates.append(template)
    return templates, refusals
