"""`veingate-sim freeze`: learn the ICA basis that ships with the door."""

from pathlib import Path

import click
import cv2
import numpy as np
from rich.console import Console
from rich.progress import track
from sklearn.decomposition import PCA, FastICA

from appliance.biometrics.matching.ica import COARSE_COMPONENTS, reduced
from appliance.biometrics.pipeline import extract
from appliance.biometrics.pose import Pose
from appliance.biometrics.reading.ridges import FIELD_PX, turned
from appliance.biometrics.retry import Retry
from hw_sim.hands.render import render_hand

COMPONENTS = 640
POSES_A_HAND = 12
# Far from the people of the demo, the tests and the benchmarks.
FIRST_PERSON = 1_000_000


@click.command()
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The .npy to write.")
@click.option("--hands", type=click.IntRange(100), default=2000, help="How many to learn from.")
def command(out: Path, hands: int) -> None:
    """Learn the ICA basis from synthetic hands."""
    rng = np.random.default_rng(1)
    images = []
    for number in track(range(hands), "Drawing hands", console=Console(stderr=True)):
        pose, side = list(Pose)[number % 2], "LR"[number // 2 % 2]
        template = extract(render_hand(FIRST_PERSON + number, side=side, pose=pose).image)
        if not isinstance(template, Retry):
            field = template.field.astype(np.float32)
            images.append(reduced([_moved(field, rng) for _ in range(POSES_A_HAND)]))
    subspace = PCA(COMPONENTS, svd_solver="randomized", iterated_power=6, random_state=1)
    axes = subspace.fit(np.vstack(images)).components_
    blocks = np.split(axes, [COARSE_COMPONENTS])
    np.save(out, np.vstack([_independent(block) for block in blocks]).astype(np.float16))


def _independent(axes: np.ndarray) -> np.ndarray:
    """Architecture I: the basis images are independent.

    They stay orthonormal, because whitening would magnify the weakest axes, which are mostly noise.
    """
    unmixing = FastICA(whiten=False, max_iter=400, tol=1e-3, random_state=1)
    return unmixing.fit(axes.T.astype(np.float64) * np.sqrt(axes.shape[1])).components_ @ axes


def _moved(field: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Real hands are shaped more variously than synthetic ones, so each is turned and moved."""
    turn_deg = rng.normal(0, 20)
    matrix: np.ndarray = cv2.getRotationMatrix2D(
        (FIELD_PX / 2,) * 2, turn_deg, rng.uniform(0.95, 1.1)
    )
    matrix[:, 2] += rng.normal(0, 2.5, 2)
    return cv2.warpAffine(turned(field, turn_deg), matrix, (FIELD_PX,) * 2)
