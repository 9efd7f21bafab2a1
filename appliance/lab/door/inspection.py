"""One picture of every stage that a frame goes through."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.figure import Figure

from appliance.biometrics.arrays import Array
from appliance.biometrics.finding.normalize import normalize
from appliance.biometrics.matching import ica
from appliance.biometrics.matching.alignment import align
from appliance.biometrics.matching.comparison import compare
from appliance.biometrics.matching.fusion import fuse, search_threshold
from appliance.biometrics.matching.poses import PosedProbe
from appliance.biometrics.pipeline import extract, scan
from appliance.biometrics.reading.ridges import FIELD_PX
from appliance.biometrics.retry import ADVICE, Retry
from appliance.biometrics.template import Template
from appliance.lab.thesis.steps import normalization_steps
from appliance.settings.recognition import Level

COLUMNS = 8
PANEL_INCHES = 2.0
FRAME_PX = 480
ZOOM = 5
ORANGE, BLUE = (255, 150, 0), (0, 105, 255)  # Together they make white.
Pictures = dict[str, Array]


def draw_inspection(frames: Sequence[tuple[str, Array]]) -> tuple[Figure, list[str]]:
    """The figure for one or two named frames, and its findings as lines of text."""
    sections: list[tuple[str, Pictures]] = []
    findings, templates = [], []
    for name, frame in frames:
        pictures = {"frame": _frame_with_square(frame)}
        template = extract(frame, pictures.__setitem__)
        if isinstance(template, Template):
            pictures["line segments"] = _lines(template.segments, (255, 255, 255))
            templates.append(template)
        gated = scan(frame)
        verdict = f"retry: {gated.advice}" if isinstance(gated, Retry) else f"usable ({gated.pose})"
        if isinstance(gated, Template) and gated.seen.advice:
            verdict += f", but {ADVICE[gated.seen.advice]}"
        findings.append(f"{name!r}: {verdict}")
        sections.append((findings[-1], pictures))
        if steps := normalization_steps(frame):
            sections.append((f"{name!r}: the thesis's normalization", steps))
    if len(templates) == 2:
        sections.append(_alignment(*templates))
        findings.append(sections[-1][0])
    return _figure(sections), findings


def _frame_with_square(frame: Array) -> Array:
    scale = FRAME_PX / max(frame.shape)
    size = [max(round(side * scale), 1) for side in frame.shape[::-1]]
    picture = cv2.cvtColor(
        cv2.resize(frame, size, interpolation=cv2.INTER_AREA), cv2.COLOR_GRAY2RGB
    )
    crop = normalize(frame)
    if not isinstance(crop, Retry):
        cv2.polylines(picture, [(crop.square.corners * scale).astype(np.int32)], True, ORANGE, 3)
    return picture


def _alignment(enrolled: Template, probe: Template) -> tuple[str, Pictures]:
    posed = PosedProbe(probe)
    (found,) = ica.search(posed, ica.encode([enrolled]))
    aligned = align(posed, found.pose, enrolled.field.astype(np.float32))
    scores = compare(posed, enrolled, found)
    parts = ", ".join(f"{name} {value:.2f}" for name, value in scores.by_name().items())
    needed = search_threshold(Level.STANDARD, 1)
    enrolled_lines = _lines(enrolled.segments, ORANGE)
    return f"score {fuse(scores):.1f}, where a small gallery needs {needed:.1f} ({parts})", {
        "fields before": _overlay(enrolled.field, probe.field),
        "fields aligned": _overlay(enrolled.field, aligned.field),
        "segments before": cv2.add(enrolled_lines, _lines(probe.segments, BLUE)),
        "segments aligned": cv2.add(enrolled_lines, _lines(aligned.segments, BLUE)),
        "agreement": np.sqrt((enrolled.field * aligned.field).sum(axis=2).clip(0)),
    }


def _overlay(first: Array, second: Array) -> Array:
    strengths = [np.linalg.norm(field.astype(float), axis=2) / 70 for field in (first, second)]
    return (np.dstack(strengths).clip(0, 1) ** 2 @ [ORANGE, BLUE]).astype(np.uint8)


def _lines(segments: Array, colour: tuple[int, int, int]) -> Array:
    picture = np.zeros((FIELD_PX * ZOOM, FIELD_PX * ZOOM, 3), np.uint8)
    ends = ((segments.reshape(-1, 2, 2) + 0.5) * ZOOM).astype(np.int32)
    return cv2.polylines(picture, list(ends), False, colour, 3, cv2.LINE_AA)


def _figure(sections: list[tuple[str, Pictures]]) -> Figure:
    rows = [-(-len(pictures) // COLUMNS) for _, pictures in sections]
    height = sum(rows) * (PANEL_INCHES + 0.3) + 0.4 * len(sections)
    figure = Figure(figsize=(COLUMNS * PANEL_INCHES, height), layout="constrained")
    parts = figure.subfigures(len(sections), squeeze=False, height_ratios=rows)[:, 0]
    for part, count, (title, pictures) in zip(parts, rows, sections, strict=True):
        part.suptitle(title, x=0.005, ha="left", weight="bold", parse_math=False)
        for place, (name, picture) in enumerate(pictures.items(), start=1):
            axes = part.add_subplot(count, COLUMNS, place)
            axes.imshow(picture, cmap="gray")
            axes.set_title(name, fontsize=10)
            axes.set_axis_off()
    return figure
