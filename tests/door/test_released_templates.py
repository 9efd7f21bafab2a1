"""Hands enrolled by the first release get in at least as often as they did then."""

import os
import pickle
import subprocess
import sys

import pytest

from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.threads import use_one_thread
from appliance.lab.door.admission import admitted, decide
from appliance.lab.door.trials import Visits

AS_RELEASED = """
import pathlib, pickle, sys
from appliance.biometrics.threads import use_one_thread
from appliance.lab.door.admission import admitted, decide, enrol_set
from appliance.lab.door.galleries import gallery_of
from appliance.lab.door.trials import Visits
from appliance.lab.workers import Workers

use_one_thread()
visits = Visits.read(pathlib.Path(sys.argv[1]))
enrolled = enrol_set(visits, Workers(1))
count = sum(map(admitted, visits.probes, decide(visits.probes, gallery_of(enrolled))))
stored = [(hand, one.to_bytes()) for hand, templates in enrolled.items() for one in templates]
pickle.dump((stored, count), sys.stdout.buffer)
"""


@pytest.mark.parametrize("pose", ["fist", "open"])
def test_stored_templates_match_as_well_as_they_did(first_release, real_hands, pose):
    released = subprocess.run(
        [sys.executable, "-Pc", AS_RELEASED, real_hands / pose],
        env=os.environ | {"PYTHONPATH": str(first_release)},
        capture_output=True,
        check=True,
    )
    stored, admitted_then = pickle.loads(released.stdout)
    use_one_thread()
    gallery, probes = Gallery(), Visits.read(real_hands / pose).probes
    for number, (hand, template) in enumerate(stored):
        gallery.add(str(number), hand, template)
    tries = list(zip(probes, decide(probes, gallery), strict=True))
    print(f"{sum(admitted(*one) for one in tries)} admitted of {len(tries)}; {admitted_then} then")
    assert sum(admitted(*one) for one in tries) >= admitted_then
    assert all(admitted(*one) for one in tries if getattr(one[1], "person_id", None))
