"""Prints the door's decision on each probe in a folder. It runs on x86 and on aarch64."""

import json
import platform
import sys
from pathlib import Path

from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.retry import Retry
from appliance.images import read_image


def decide(gallery, image):
    probe = scan(read_image(image))
    if isinstance(probe, Retry):
        return {"decision": ["retry", probe.hint.name], "score": 0}
    decision = gallery.identify(probe)
    return {"decision": [decision.outcome.name, decision.person_id], "score": decision.score}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    gallery = Gallery()
    for template in sorted(folder.glob("*.template")):
        gallery.add(template.stem, template.stem, template.read_bytes())
    probes = {image.name: decide(gallery, image) for image in sorted(folder.glob("probe-*"))}
    print(json.dumps({"machine": platform.machine(), "probes": probes}))
