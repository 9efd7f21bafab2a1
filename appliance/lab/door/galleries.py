"""Galleries whose people are a data set's labels."""

from collections.abc import Mapping, Sequence

from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.template import Template

Enrolled = Mapping[str, Sequence[Template]]


def gallery_of(enrolled: Enrolled) -> Gallery:
    gallery = Gallery()
    for label, templates in enrolled.items():
        add_label(gallery, label, templates)
    return gallery


def add_label(gallery: Gallery, label: str, templates: Sequence[Template]) -> None:
    for template in templates:
        gallery.add(str(len(gallery)), label, template.to_bytes())
