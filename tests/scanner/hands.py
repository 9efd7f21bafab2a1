"""Synthetic people for the scanner's tests."""

from dataclasses import replace
from functools import cache

import numpy as np

from appliance.biometrics.matching.enrolment import merge_shots
from appliance.biometrics.pipeline import extract
from appliance.scanner.messages import Answer, Decided
from hw_sim.hands.render import render_hand
from hw_sim.optics.scene import Kind, make_scene

ADA, STRANGER = 1, 2


@cache
def image_of(person, shot=5):
    return render_hand(person, shot=shot).image


@cache
def template_of(person):
    return merge_shots([extract(image_of(person, shot)) for shot in range(3)]).to_bytes()


def scene_of(person, kind=Kind.HAND, *, shot=5, seed=0, reflectance=None, sheet=None, **changes):
    rng = np.random.default_rng(seed)
    scene = make_scene(image_of(person, shot), kind, rng, reflectance=reflectance, sheet=sheet)
    return replace(scene, **changes)


def answers(harness):
    return [report for report in harness.reports if isinstance(report, Answer)]


def admitted(answer):
    return answer.decision.person_id if isinstance(answer, Decided) else None
