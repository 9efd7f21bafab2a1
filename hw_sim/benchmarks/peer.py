"""bob.bio.vein on the door's crops. It is GPL, so it runs in an environment of its own."""

import os
import subprocess
import tempfile
import venv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from appliance.biometrics.arrays import Array, depth_inside
from appliance.biometrics.finding.normalize import CROP_PX, normalize
from appliance.biometrics.reading.skin import find_skin
from appliance.biometrics.retry import Retry
from appliance.daemon.supervisor import ONE_THREAD
from appliance.images import read_image
from appliance.lab.dataset import Sample
from appliance.lab.door.trials import ALL_SHOTS, ONE_SHOT, Visits
from hw_sim.world import SimulatorError

REQUIREMENTS = ("bob.bio.vein==5.0.1", "scikit-learn==1.4.2", "setuptools")
SIGMAS = (2, 3, 4)
SHIFTS_PX = (8, 14, 20)
TUNING_HANDS = 24
RIM_PX = 4  # The hand's dark edge would pass for a vein.


@dataclass(frozen=True)
class Tuning:
    sigma: int
    shift_px: int


class Peer:
    def __init__(self, environment: Path) -> None:
        """Installs it there on first use."""
        self._python = environment / "bin" / "python"
        if not self._python.exists():
            venv.create(environment, with_pip=True)
        self._run("-m", "pip", "install", "--quiet", *REQUIREMENTS)

    def tune(self, visits: Visits) -> Tuning:
        """The grid's best EER on some hands of the tuning fold."""
        hands = sorted({p.identity for p in visits.probes if visits.in_fold(p, "tuning")})
        hands = hands[:TUNING_HANDS]
        few = replace(
            visits,
            enrolment={hand: visits.enrolment[hand][:2] for hand in hands},
            probes=[probe for probe in visits.probes if probe.identity in hands],
        )
        errors = {
            Tuning(sigma, shift): float(few.comparisons(ONE_SHOT, scores).curve.eer())
            for sigma in SIGMAS
            for shift, scores in zip(SHIFTS_PX, self._scores(few, sigma, SHIFTS_PX), strict=True)
        }
        return min(errors, key=errors.__getitem__)

    def scores(self, visits: Visits, tuning: Tuning) -> dict[str, Array]:
        """Probes × templates, by protocol. A hand's score is the best of its shots'."""
        (by_shot,) = self._scores(visits, tuning.sigma, [tuning.shift_px])
        starts = np.cumsum([0, *map(len, visits.enrolment.values())])[:-1]
        return {ONE_SHOT: by_shot, ALL_SHOTS: np.maximum.reduceat(by_shot, starts, axis=1)}

    def decision_s(self, probes: Sequence[Sample], tuning: Tuning, shots: int) -> float:
        """The median from a crop to the best of this many enrolled shots."""
        return float(
            np.median(self._job("seconds", probes, shots, tuning.sigma, [tuning.shift_px]))
        )

    def _scores(self, visits: Visits, sigma: int, shifts: Sequence[int]) -> Array:
        shots = [shot for (shot,) in visits.templates(ONE_SHOT)]
        scores = self._job("scores", shots + visits.probes, len(shots), sigma, shifts)
        return np.nan_to_num(scores, nan=-np.inf)

    def _job(
        self, task: str, samples: Sequence[Sample], enrolled: int, sigma: int, shifts: Sequence[int]
    ) -> Array:
        images = np.zeros((len(samples), CROP_PX, CROP_PX))
        masks = np.zeros(images.shape, bool)
        for index, sample in enumerate(samples):
            crop = normalize(read_image(sample.path))
            if not isinstance(crop, Retry):
                images[index], masks[index] = (
                    crop.pixels,
                    depth_inside(find_skin(crop).hand) > RIM_PX,
                )
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "in.npz"), Path(folder, "out.npy")
            np.savez(
                source, images=images, masks=masks, enrolled=enrolled, sigma=sigma, shifts=shifts
            )
            self._run("-I", Path(__file__).with_name("peer_worker.py"), task, source, target)
            return np.load(target)

    def _run(self, *arguments: str | Path) -> None:
        done = subprocess.run(
            [self._python, *arguments], env=os.environ | ONE_THREAD, capture_output=True, text=True
        )
        if done.returncode:
            raise SimulatorError(f"the peer failed: {done.stderr.strip().splitlines()[-1:]}")
