"""Prints, screens and commissioning, on simulated optics."""

from dataclasses import replace

import pytest

from appliance.images import read_image
from appliance.scanner import messages as m
from appliance.settings.scanner import ScannerSettings
from hw_sim.benchmarks.liveness import judge, varied_scene
from hw_sim.optics.harness import Harness
from hw_sim.optics.scene import Kind
from hw_sim.optics.shapes import Sheet
from tests.scanner.hands import ADA, admitted, scene_of, template_of


def examine(harness, check, scene=None):
    harness.commands.append(m.Examine(1, check))
    answer = harness.place(scene) if scene else harness.wait_for(m.Examined, m.EXAMINE_TIMEOUT_S)
    return answer.findings[0]


@pytest.mark.parametrize("sheet", Sheet)
def test_a_print_of_an_enrolled_hand_is_flat(scanner, sheet):
    assert scanner.place(scene_of(ADA, Kind.PRINT, sheet=sheet)) == m.NotLive(1, m.Spoof.FLAT)


@pytest.mark.parametrize("kind", [Kind.SCREEN, Kind.REPLAY])
def test_a_screen_fails_the_ambient_test(scanner, kind):
    assert scanner.place(scene_of(ADA, kind)) == m.NotLive(1, m.Spoof.SCREEN)


def test_shaking_a_print_does_not_give_it_relief(scanner):
    for seed in range(3):
        assert not admitted(scanner.place(scene_of(ADA, Kind.PRINT, seed=seed, tremor_px=1.5)))


def test_a_print_cannot_be_enrolled(scanner):
    scanner.commands.append(m.Enrol(2))
    assert isinstance(scanner.place(scene_of(ADA, Kind.PRINT)), m.NotLive)


def test_it_is_liveness_that_stops_a_print(tmp_path):
    with Harness(tmp_path, ScannerSettings(liveness=False)) as scanner:
        scanner.commands.append(m.Prove(1, "ada", template_of(ADA)))
        assert admitted(scanner.place(scene_of(ADA, Kind.PRINT, sheet=Sheet.FLAT))) == "ada"
        assert scanner.latest(m.Health).liveness is m.LivenessState.OFF


def test_the_order_of_the_lights_varies(bare):
    from appliance.scanner.sequence import draw_lights

    orders = {tuple(draw_lights()) for _ in range(6000)}
    assert len(orders) == 162
    assert all(len(set(order[-3:])) == 3 for order in orders)


@pytest.mark.parametrize("folder", ["fist", "open"])
def test_real_hands_pass_and_their_prints_do_not(bare, real_hands, folder):
    paths = sorted((real_hands / folder).glob("p*"))
    images = [read_image(path) for path in paths[:: len(paths) // 12]]
    for kind, forbidden in [(Kind.HAND, "refused"), (Kind.PRINT, "passed")]:
        scenes = [varied_scene(image, kind, 0, n) for n, image in enumerate(images)]
        verdicts = [judge(bare, scene) for scene in scenes]
        assert forbidden not in verdicts
        assert verdicts.count("retry") <= 3


def test_commissioning_sets_limits_that_survive_a_restart(tmp_path):
    with Harness(tmp_path) as scanner:
        assert scanner.latest(m.Health).liveness is m.LivenessState.NOT_COMMISSIONED
        assert "commission hand" in examine(scanner, m.Check.PRINT).remedy
        assert not examine(scanner, m.Check.LIVE_HAND, scene_of(ADA, Kind.PRINT)).passed
        assert examine(scanner, m.Check.LIVE_HAND, scene_of(ADA)).passed
        assert not examine(scanner, m.Check.PRINT, scene_of(ADA)).passed
        assert scanner.latest(m.Health).liveness is m.LivenessState.NOT_COMMISSIONED
        assert examine(scanner, m.Check.PRINT, scene_of(ADA, Kind.PRINT)).passed
        assert scanner.latest(m.Health).liveness is m.LivenessState.COMMISSIONED
    with Harness(tmp_path) as scanner:
        assert scanner.latest(m.Health).liveness is m.LivenessState.COMMISSIONED
        scanner.commands.append(m.Prove(1, "ada", template_of(ADA)))
        assert admitted(scanner.place(scene_of(ADA, seed=1))) == "ada"
        assert isinstance(scanner.place(scene_of(ADA, Kind.PRINT, seed=1)), m.NotLive)


def test_a_print_that_was_laid_before_the_command_is_measured(tmp_path):
    with Harness(tmp_path) as scanner:
        scanner.commands.append(m.Identify(1))
        assert examine(scanner, m.Check.LIVE_HAND, scene_of(ADA)).passed
        scanner.stage.show(scene_of(ADA, Kind.PRINT))
        assert scanner.wait_for(m.NotLive)
        assert examine(scanner, m.Check.PRINT).passed


def test_a_hand_that_was_placed_for_a_check_gets_no_decision_when_it_is_cut_short(tmp_path):
    with Harness(tmp_path) as scanner:
        scanner.commands.append(m.Identify(1))
        scanner.stage.show(scene_of(ADA))
        assert scanner.wait_for(m.Decided)
        scanner.commands.extend([m.Examine(1, m.Check.LIVE_HAND), m.Examine(2, m.Check.OPTICS)])
        assert scanner.wait_for(m.Answer, 2) is None


def test_the_stored_limit_is_the_one_applied(tmp_path):
    (tmp_path / "liveness.json").write_text('{"version": 1, "max_ambient": 0.4, "min_relief": 5}')
    with Harness(tmp_path) as scanner:
        scanner.commands.append(m.Identify(1))
        assert scanner.place(scene_of(ADA)) == m.NotLive(1, m.Spoof.FLAT)


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\xff[",
        b'{"version": 2, "max_ambient": 0.4, "min_relief": 0.1}',
        b'{"version": 1, "max_ambient": 0.4, "min_relief": -1}',
        b'{"version": 1, "max_ambient": NaN, "min_relief": 0.1}',
    ],
)
def test_damaged_or_unsafe_limits_are_a_fault(tmp_path, text):
    (tmp_path / "liveness.json").write_bytes(text)
    with Harness(tmp_path) as scanner:
        health = scanner.latest(m.Health)
    assert (*health.faults, health.liveness) == (m.Fault.LIMITS, m.LivenessState.NOT_COMMISSIONED)


def test_damage_to_the_limits_never_loosens_them(tmp_path):
    files = (tmp_path / "liveness.json", tmp_path / "liveness.spare.json")
    files[0].write_text('{"version": 1, "max_ambient": 0.45, "min_relief": 5}')
    for file in (*files[::-1], files[1]):
        with Harness(tmp_path) as scanner:
            scanner.commands.append(m.Prove(1, "ada", template_of(ADA)))
            assert isinstance(scanner.place(scene_of(ADA)), m.NotLive)
        file.write_text("{")

    for file in files:
        file.write_text("{")
    with Harness(tmp_path) as scanner:
        scanner.commands.append(m.Prove(1, "ada", template_of(ADA)))
        assert scanner.place(scene_of(ADA)) is None
        assert examine(scanner, m.Check.LIVE_HAND, scene_of(ADA)).passed
        assert examine(scanner, m.Check.PRINT, scene_of(ADA, Kind.PRINT)).passed
        assert admitted(scanner.place(scene_of(ADA, seed=1))) == "ada"


def test_commissioning_notices_swapped_rings(bare):
    hand = scene_of(ADA)
    finding = examine(bare, m.Check.LIVE_HAND, replace(hand, left=hand.right, right=hand.left))
    assert not finding.passed
    assert "swap pins" in finding.remedy


def test_a_check_that_nobody_attends_ends_and_the_door_resumes(scanner):
    assert examine(scanner, m.Check.LIVE_HAND).detail == "nothing was placed"
    assert admitted(scanner.place(scene_of(ADA))) == "ada"
