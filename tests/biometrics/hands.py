"""Synthetic hands, read once for all the tests."""

from functools import cache

from appliance.biometrics.matching.enrolment import merge_shots
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.pose import Pose
from hw_sim.hands.render import render_hand


@cache
def image(person, shot=0, pose=Pose.FIST):
    return render_hand(person, shot=shot, pose=pose).image


@cache
def probe(person, shot=9, pose=Pose.FIST):
    return scan(image(person, shot, pose))


@cache
def enrolled(person, pose=Pose.FIST):
    return merge_shots([probe(person, shot, pose) for shot in range(3)]).to_bytes()


def gallery(people, pose=Pose.FIST, **options):
    hands = Gallery(**options)
    for person in people:
        hands.add(f"hand {person}", str(person), enrolled(person, pose))
    return hands
