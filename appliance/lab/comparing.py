"""A method's scores for image files against a gallery of them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from appliance.biometrics.retry import Hint, Retry
from appliance.errors import VeingateError
from appliance.images import UnreadableImageError, read_image
from appliance.lab.methods.registry import Matcher, make_matcher
from appliance.lab.workers import Workers, busy


class NoHandsError(VeingateError):
    pass


def fit_files(
    method: str, shots: Mapping[str, Sequence[Path]], report: Callable[[Path, str], None]
) -> Matcher:
    """`report` gets each image left out, and why."""
    matcher = make_matcher(method)
    files = [(path, label) for label, paths in shots.items() for path in paths]
    jobs = [(matcher, path) for path, _ in files]
    results = Workers.for_images(len(files)).map("Reading the gallery", extract_file, jobs)
    templates, labels = [], []
    for (template, reason), (path, label) in zip(results, files, strict=True):
        if reason:
            report(path, reason)
        else:
            templates.append(template)
            labels.append(label)
    if not templates:
        raise NoHandsError("no image of the gallery shows a hand")
    with busy("Fitting"):
        matcher.fit(templates, labels)
    return matcher


def extract_file(matcher: Matcher, path: Path | str) -> tuple[Any, str | None]:
    """The template, or the reason that there is none."""
    try:
        template = matcher.extract(read_image(path))
    except UnreadableImageError as error:
        return None, str(error)
    return template, Retry(Hint.NO_HAND).advice if template is None else None
