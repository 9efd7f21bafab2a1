"""Real hands that the first release's daemon enrolled open today's door, and its own again."""

import json
import shutil
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from appliance.cli.main import main
from appliance.images import read_image
from hw_sim.simulator import Simulator
from tests.door.real_hands import visits_by_person
from tests.released import released_door


@pytest.fixture(scope="module")
def old(first_release, real_hands, tmp_path_factory):
    """Four fists and two open hands. After the backup, one person is suspended and one erased."""
    folder, probes = tmp_path_factory.mktemp("old"), {}
    with released_door(first_release, folder / "state") as door:
        for pose, count in (("fist", 4), ("open", 2)):
            for person, visits in list(visits_by_person(real_hands / pose).items())[:count]:
                door.admin("person", "add", who := f"{pose}{person}", "Pat")
                door.enrol(who, [read_image(path) for path in visits[1]])
                probes[who] = read_image(visits[max(visits)][0])
        admits_just(door, probes, set(probes))
        secret = door.admin("backup", "now", folder / "door.vgb")["recovery_secret"]
        suspended, erased, *rest = probes
        door.admin("person", "suspend", suspended)
        door.admin("person", "erase", erased, "--yes")
        events = door.admin("log", "--last", 1000)
    return SimpleNamespace(
        folder=folder, probes=probes, secret=secret, members=set(rest), events=events
    )


@pytest.fixture
def state(old, tmp_path):
    return shutil.copytree(old.folder / "state", tmp_path / "state", symlinks=True)


def opens_for(door, image):
    door.pass_through()
    rises = door.world.pin("relay").rises
    result = door.place(image)
    return result.person if door.world.pin("relay").rises > rises else None


def admits_just(door, probes, members):
    """The simulated camera adds noise, so a member may take three tries."""
    for who, image in probes.items():
        tries = (opens_for(door, image) for _ in range(3 if who in members else 1))
        assert next(filter(None, tries), None) == (who if who in members else None)


def restore(door, old):
    return door.admin("backup", "restore", old.folder / "door.vgb", "--yes", answers=[old.secret])


def test_the_upgraded_state_folder_admits_the_same_people_also_after_a_restore(old, state):
    with Simulator(state) as door:
        admits_just(door, old.probes, old.members)
        assert door.admin("status")["faults"] == []
        assert door.admin("log", "--last", 1000)[: len(old.events)] == old.events
        restore(door, old)
        admits_just(door, old.probes, old.members)
        assert door.admin("log", "verify")["intact"]


def test_the_backup_on_a_blank_door_admits_everyone_in_it(old, tmp_path):
    with Simulator(tmp_path / "blank") as door:
        restore(door, old)
        admits_just(door, old.probes, set(old.probes))


def test_the_first_release_runs_again_after_a_downgrade(old, state, first_release):
    downgrade = ["downgrade", "--settings", str(state / "settings.toml"), "1"]
    settings, leaver = (state / "settings.toml").read_text(), min(old.members)
    with Simulator(state, {}) as door:
        door.admin("person", "withdraw", leaver, "--yes")
        assert "stop it first" in CliRunner().invoke(main, downgrade).stderr
    assert "board" in json.loads((state / "keys.json").read_text())

    assert "now has format 1" in CliRunner().invoke(main, downgrade).output
    assert "already suits" in CliRunner().invoke(main, downgrade).output

    (state / "settings.toml").write_text(settings)
    with released_door(first_release, state) as door:
        admits_just(door, old.probes, old.members - {leaver})
        assert door.admin("log", "verify")["intact"]
        door.admin("person", "resume", resumed := next(iter(old.probes)))
    with Simulator(state) as door:
        admits_just(door, old.probes, old.members - {leaver} | {resumed})
        assert door.admin("status")["faults"] == []
