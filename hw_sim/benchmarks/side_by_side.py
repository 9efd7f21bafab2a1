"""The door's accuracy and time beside the peer's."""

from collections.abc import Sequence

import numpy as np

from appliance.biometrics.matching.fusion import fuse
from appliance.biometrics.threads import use_one_thread
from appliance.images import read_image
from appliance.lab.door.tables import table
from appliance.lab.door.trials import Visits, raw_scores
from appliance.lab.workers import Workers
from hw_sim.benchmarks.peer import Peer, Tuning
from hw_sim.benchmarks.population import SHOTS, synthetic_gallery, synthetic_templates
from hw_sim.benchmarks.recognition import PROBES, decision_s

TIMED_PROBES = {1_000: 7, 10_000: 1}
"""By gallery size, how many decisions of the peer are timed; one takes many seconds."""


def accuracy_table(peer: Peer, sets: Sequence[Visits], tunings: Sequence[Tuning]) -> str:
    rows = []
    for visits, tuning in zip(sets, tunings, strict=True):
        for protocol, theirs in peer.scores(visits, tuning).items():
            ours = np.nan_to_num(fuse(raw_scores(visits, protocol, Workers())), nan=-np.inf)
            curves = [visits.comparisons(protocol, scores).curve for scores in (theirs, ours)]
            figures = [f"{curve.eer():.2%} / {curve.fnmr_at(0):.1%}" for curve in curves]
            rows.append([f"{visits.name}, {protocol}", *figures, tuning])
    return table("EER / missed", ["Trial", "Peer", "veingate", "The peer's tuning"], rows)


def speed_table(peer: Peer, visits: Visits, tuning: Tuning) -> str:
    templates = synthetic_templates(max(TIMED_PROBES))
    use_one_thread()
    probes, rows = visits.probes[:PROBES], []
    frames = [read_image(probe.path) for probe in probes]
    for hands, count in TIMED_PROBES.items():
        theirs_s = peer.decision_s(probes[:count], tuning, hands * SHOTS)
        ours_s = decision_s(synthetic_gallery(templates[:hands]), frames)
        times = [f"{taken_s * 1000:,.1f} ms" for taken_s in (theirs_s, ours_s)]
        rows.append([f"{hands:,}", *times, f"{theirs_s / ours_s:.0f}×"])
    return table("Frame to decision, one core", ["Hands", "Peer", "veingate", "Faster"], rows)
