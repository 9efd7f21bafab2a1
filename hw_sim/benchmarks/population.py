"""Galleries of distinct synthetic hands."""

from collections.abc import Sequence

from appliance.biometrics.matching.enrolment import merge_agreeing
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import extract
from appliance.biometrics.pose import Pose
from appliance.biometrics.template import Template
from appliance.lab.workers import Workers, chunks
from hw_sim.hands.render import render_hand

SHOTS = 4
# A hand's shots merge into one template of one size, so their number does not change the time of
# a decision. Hands past this many get one shot, which makes them five times sooner.
HANDS_WITH_ALL_SHOTS = 1000


def pose_of(person: int) -> Pose:
    return list(Pose)[person % 2]


def synthetic_templates(count: int) -> list[bytes]:
    """Person n's template is at index n. Half are fists and half open hands."""
    jobs = [(people,) for people in chunks(range(count), 25)]
    return [one for part in Workers().map("Enrolling hands", _enrol, jobs) for one in part]


def synthetic_gallery(templates: Sequence[bytes]) -> Gallery:
    gallery = Gallery()
    for person, template in enumerate(templates):
        gallery.add(f"synthetic {person}", str(person), template)
    return gallery


def _enrol(people: Sequence[int]) -> list[bytes]:
    templates = []
    for person in people:
        shots = range(SHOTS if person < HANDS_WITH_ALL_SHOTS else 1)
        read = (extract(render_hand(person, pose=pose_of(person), shot=n).image) for n in shots)
        found = [shot for shot in read if isinstance(shot, Template)]
        templates.append(merge_agreeing(found)[0][0].to_bytes())
    return templates
