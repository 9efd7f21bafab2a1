import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.biometrics import template
from appliance.biometrics.matching.gallery import Gallery
from appliance.biometrics.template import Template, TemplateError
from tests.biometrics.hands import enrolled, probe


def test_round_trip():
    assert Template.from_bytes(enrolled(0)).to_bytes() == enrolled(0)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not a hand template"),
        (lambda data: b"PNG" + data[3:], "not a hand template"),
        (lambda data: data[:3] + b"\x02" + data[4:], "format 2"),
        (lambda data: data[:-1], "damaged"),
        (lambda data: data + b"\0", "damaged"),
        (lambda data: data[:-1] + b"\xff", "damaged"),
        (lambda data: data[:6] + bytes(4) + data[10:], "damaged"),
    ],
)
def test_bad_bytes_are_refused_with_the_cause(spoil, message):
    with pytest.raises(TemplateError, match=message):
        Template.from_bytes(spoil(enrolled(0)))


@given(
    st.integers(0, 12) | st.integers(0, 9500),
    st.binary(min_size=1, max_size=40),
    st.integers(1, 250),
)
def test_no_damage_crashes_or_admits_a_stranger(start, junk, repeats):
    data = enrolled(0)
    junk *= repeats
    hands = Gallery()
    try:
        hands.add("hand", "0", (data[:start] + junk + data[start + len(junk) :])[: len(data)])
    except TemplateError:
        assert not len(hands)
    else:
        assert hands.identify(probe(1)).person_id is None


def test_a_template_of_an_earlier_format_is_read_through_each_step(monkeypatch):
    present = enrolled(0)
    monkeypatch.setattr(template, "FORMAT_VERSION", 2)
    monkeypatch.setattr(template, "FORMAT_STEPS", [lambda data: data.removesuffix(b"old")])
    assert Template.from_bytes(present + b"old").to_bytes() == present[:3] + b"\2" + present[4:]
