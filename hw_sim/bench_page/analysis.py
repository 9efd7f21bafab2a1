"""The pipeline's stages and scores, worked out beside the daemon, which gives out neither."""

import base64
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from appliance.biometrics.arrays import Array
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.pipeline import scan
from appliance.biometrics.retry import ADVICE, Retry
from appliance.biometrics.template import Template
from appliance.settings.file import Settings
from appliance.store.device import DATABASE_NAME
from appliance.store.keyring import Keyring
from appliance.store.sqlite import sqlite_engine
from appliance.store.store import Store

BEST_SHOWN = 4


@dataclass(frozen=True)
class Explanation:
    stages: list[tuple[str, str]]
    """Each stage's name and picture."""
    outcome: str
    threshold: float = 0.0
    candidates: list[dict[str, Any]] = field(default_factory=list)


def as_picture(array: Array) -> str:
    """A data address. Values that are not grey levels are stretched over them."""
    if array.dtype != np.uint8:
        stretched = cv2.normalize(array.astype(np.float32), np.empty(0), 0, 255, cv2.NORM_MINMAX)
        array = stretched.astype(np.uint8)
    return "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", array)[1].data).decode()


class Analyst:
    """Reads the daemon's database, and never writes to it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._gallery = Gallery(settings.recognition.level)
        self._lock = threading.Lock()

    def knows(self, person_id: str) -> bool:
        with self._store() as store:
            return store.people.find(person_id) is not None

    def explain(self, image: Array) -> Explanation:
        stages = []
        probe = scan(image, trace=lambda name, array: stages.append((name, as_picture(array))))
        if isinstance(probe, Retry):
            return Explanation(stages, f"retry: {probe.advice}")
        with self._lock, self._store() as store:
            self._catch_up(store)
            decision = self._gallery.identify(probe)
            candidates = self._best(probe, store)
        advice = decision.advice and f"retry: {ADVICE[decision.advice]}"
        outcome = advice or decision.outcome.replace("_", " ")
        return Explanation(stages, outcome, decision.threshold, candidates)

    def _best(self, probe: Template, store: Store) -> list[dict[str, Any]]:
        return [
            {"name": person.name, "score": float(one.score)}
            | {"parts": {part: float(score) for part, score in one.parts.by_name().items()}}
            for one in self._gallery.shortlist(probe)[:BEST_SHOWN]
            if (person := store.people.find(one.person_id))
        ]

    def _catch_up(self, store: Store) -> None:
        stored = store.hands.ids()
        for hand_id in self._gallery.hand_ids - stored:
            self._gallery.remove(hand_id)
        for hand in store.hands.load(stored - self._gallery.hand_ids):
            self._gallery.add(*hand)

    @contextmanager
    def _store(self) -> Iterator[Store]:
        """Opened afresh each time, since a restore replaces the file and a rotation the key."""
        state = self._settings.state_dir
        engine = sqlite_engine(state / DATABASE_NAME)
        files = self._settings.store.key_file, self._settings.store.board_secret_file
        try:
            yield Store(engine, keyring=Keyring(*files))
        finally:
            engine.dispose()
