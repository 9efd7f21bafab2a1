"""Recognition's time, stage by stage, and what a large gallery costs the daemon."""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from appliance.biometrics.arrays import Array, halved
from appliance.biometrics.finding.normalize import normalize
from appliance.biometrics.matching import ica
from appliance.biometrics.matching.comparison import compare
from appliance.biometrics.matching.fusion import claim_threshold
from appliance.biometrics.matching.gallery import Gallery, shortlist_length
from appliance.biometrics.matching.poses import PosedProbe
from appliance.biometrics.pipeline import scan
from appliance.biometrics.reading.hair import without_hair
from appliance.biometrics.reading.line_map import line_map
from appliance.biometrics.reading.quality import assess, measure
from appliance.biometrics.reading.relief import Relief
from appliance.biometrics.reading.ridges import line_responses, ridge_field
from appliance.biometrics.reading.skin import find_skin
from appliance.biometrics.retry import Retry
from appliance.biometrics.template import Template
from appliance.images import read_image
from appliance.lab.door.admission import decision_for, enrol_set
from appliance.lab.door.galleries import add_label
from appliance.lab.door.trials import Visits
from appliance.lab.workers import Workers
from appliance.settings.store import StoreSettings
from appliance.store.device import DeviceStore
from appliance.store.people import new_person
from hw_sim.benchmarks.population import SHOTS, pose_of, synthetic_gallery
from hw_sim.hands.render import render_hand
from hw_sim.simulator import Simulator
from hw_sim.world import SimulatorError

PROBES = 60


def probe_frames(enrolled: int) -> list[Array]:
    """New placements: two of enrolled hands for each of a stranger's."""
    people = [n % enrolled if n % 3 else 900_000 + n for n in range(PROBES)]
    return [render_hand(p, pose=pose_of(p), shot=SHOTS + n).image for n, p in enumerate(people)]


def timed(work: Callable[..., Any], *arguments: Sequence[Any]) -> tuple[float, list[Any]]:
    """The median processor time of one call, which other work disturbs least, and the results."""
    times_s, results = [], []
    for each in zip(*arguments, strict=True):
        start_s = time.process_time()
        results.append(work(*each))
        times_s.append(time.process_time() - start_s)
    return median(times_s), results


def decision_s(gallery: Gallery, frames: Sequence[Array]) -> float:
    """From a frame to the decision."""
    return timed(partial(decision_for, gallery=gallery), frames)[0]


def stage_times_s(frames: Sequence[Array], templates: Sequence[bytes]) -> dict[str, float]:
    times: dict[str, float] = {}

    def stage(name: str, work: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        times[name], results = timed(work, *arguments)
        return results

    usable = [frame for frame in frames if isinstance(scan(frame), Template)]
    crops = stage("find and crop the hand", normalize, usable)
    skins = stage("find its bare skin", find_skin, crops)
    shaved = stage("look for hair", without_hair, crops, [skin.bare for skin in skins])
    reliefs = stage("remove shading", Relief, shaved, [skin.bare for skin in skins])
    stage("quality gate", lambda c, s, r: assess(measure(c, s, r), c, s), crops, skins, reliefs)
    responses = stage("line filters", line_responses, reliefs)
    weights = [halved(relief.weight) for relief in reliefs]
    fields = stage("ridge field", ridge_field, responses, weights)
    stage("line edge map", line_map, fields, [weight > 0.5 for weight in weights])
    posed = [PosedProbe(probe) for probe in map(scan, usable) if isinstance(probe, Template)]
    parsed = [Template.from_bytes(template) for template in templates]
    search = partial(ica.search, codes=ica.encode(parsed), most=shortlist_length(len(parsed)))
    best = [found[0] for found in stage(f"ICA search of {len(parsed):,}", search, posed)]
    stage("align and score the best hand", compare, posed, [parsed[x.row] for x in best], best)
    return times


def daemon_cost(templates: Sequence[bytes]) -> tuple[float, float]:
    """Seconds from start to ready, and the bytes that all its processes hold after a grant."""
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder) / "state"
        with DeviceStore(state, StoreSettings()) as store, store.database.writing():
            people = [new_person(str(n), f"Person {n}") for n in range(len(templates))]
            for person, template in zip(store.people.add_all(people), templates, strict=True):
                store.hands.put(person.key, "R", template)
        start_s = time.perf_counter()
        with Simulator(state) as door:
            ready_s = time.perf_counter() - start_s
            if door.place(render_hand(0, pose=pose_of(0), shot=SHOTS).image).person != "0":
                raise SimulatorError("the door was ready but refused an enrolled hand")
            daemon = door.process("door")
            processes = [daemon, *daemon.children(recursive=True)]
            return ready_s, sum(process.memory_info().rss for process in processes)


def shortlist_losses(folder: Path, crowd: Sequence[bytes]) -> tuple[int, int]:
    """(left off the shortlist, all) of the real probes that ID + hand admits."""
    visits = Visits.read(folder)
    enrolled = enrol_set(visits, Workers())
    gallery = synthetic_gallery(crowd[: max(len(crowd) - len(enrolled), 0)])
    for hand, templates in enrolled.items():
        add_label(gallery, f"real {hand}", templates)
    lost = matches = 0
    for sample in visits.probes:
        probe, owner = scan(read_image(sample.path)), f"real {sample.identity}"
        if isinstance(probe, Retry):
            continue
        if gallery.verify(probe, owner).score >= claim_threshold(gallery.level):
            matches += 1
            lost += all(one.person_id != owner for one in gallery.shortlist(probe))
    return lost, matches
