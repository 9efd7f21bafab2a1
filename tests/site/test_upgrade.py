"""A site that the first release made is upgraded while it runs, one door at a time."""

import re
from contextlib import ExitStack

import pytest

from appliance.admin.errors import CommandError
from appliance.errors import VeingateError
from appliance.site import schema
from hw_sim.hands.render import render_hand
from hw_sim.postgres import OWNER
from hw_sim.simulator import Simulator
from tests.released import released_door
from tests.site.doors import Site
from tests.site.waiting import until

PASSWORD = "correct horse battery"
HANDS = {"ann": 1, "bob": 2, "cy": 3}


def layout_of(site):
    site.server.run("pg_dump", "--schema-only", "--file=layout", site.database)
    text = (site.server.folder / "layout").read_text()
    # Roles are listed in the order of their random names.
    lines = re.sub(r"veingate_\w{6}_|\\\w*restrict \w+", "", text).splitlines()
    return sorted(sorted(re.findall(r"[\w.]+|[^\s,]", line)) for line in lines)


def enters(door, who):
    return door.place(render_hand(HANDS[who], shot=9).image).person == who


def test_doors_of_both_releases_work_before_during_and_after(site, first_release, tmp_path):
    def at_site(door, line):
        return door.admin("--as", OWNER, *line.split(), answers=[site.server.password])

    def enrol(door, who, through):
        code = at_site(through, f"enrol code {who}")["code"]
        door.admin("site", "status")
        door.enrol(who, [render_hand(HANDS[who], shot=n).image for n in range(3)], code=code)
        sync()

    def sync():
        for door in (front, lab, front):
            door.admin("site", "status")

    first, second = (site.cleanup.enter_context(ExitStack()) for _ in range(2))
    front = first.enter_context(released_door(first_release, tmp_path / "front"))
    lab = second.enter_context(released_door(first_release, tmp_path / "lab"))
    address, answers = (site.url, "--ca", site.server.certificate), [site.server.password]
    for who in (*HANDS, "dee"):
        front.admin("person", "add", who, who)
    answers.append(
        front.admin("site", "init", *address, "--name", "front", answers=answers)["secret"]
    )
    lab.admin("site", "join", *address, "--name", "lab", answers=answers)
    for who in ("ann", "bob"):
        enrol(lab, who, through=lab)
    at_site(lab, "person erase dee --yes")
    front.admin("person", "suspend", "bob")
    with site.server.as_superuser(site.database) as server:
        server.execute(
            "INSERT INTO site.withdrawals SELECT hands.key, 'lab' FROM hands"
            " JOIN people ON people.key = person_key WHERE id = 'bob'"
        )
        server.execute("UPDATE people SET name = 'Bob' WHERE id = 'bob'")
        ((prefix,),) = server.execute("SELECT role_prefix FROM site.state")
        server.execute(f"GRANT ALL ON people, site.state TO {prefix}enroller")

    # One door is new, and the server is not.
    first.close()
    front = first.enter_context(Simulator(tmp_path / "front"))
    until(lambda: "site upgrade" in str(front.admin("status")["faults"]))
    assert (enters(front, "ann"), enters(front, "bob")) == (True, False)
    with pytest.raises(CommandError, match="site upgrade"):
        at_site(front, "person add eve Eve")
    enrol(front, "cy", through=lab)
    at_site(lab, "person suspend ann")
    sync()
    assert (enters(front, "ann"), enters(front, "cy")) == (False, True)

    # The server is new, and one door is not.
    at_site(front, "site upgrade")
    at_site(front, "person resume ann")
    sync()
    assert [enters(lab, who) for who in HANDS] == [True, False, True]
    assert at_site(front, "site withdrawals") == [{"id": "bob", "name": "Bob", "door": "lab"}]
    enrol(lab, "bob", through=front)
    at_site(front, "person erase cy --yes")
    sync()
    assert [enters(lab, who) for who in HANDS] == [True, True, False]
    assert at_site(front, "site withdrawals") == []

    second.close()
    lab = second.enter_context(Simulator(tmp_path / "lab"))
    sync()
    assert [enters(lab, who) for who in HANDS] == [True, True, False]
    assert [enters(front, who) for who in HANDS] == [True, False, False]
    assert front.admin("status")["faults"] == lab.admin("status")["faults"] == []
    assert at_site(lab, "log verify")["intact"]
    fresh = Site(site.server, tmp_path, site.cleanup)
    fresh.new_door().init("front")
    assert layout_of(site) == layout_of(fresh)


@pytest.mark.parametrize("left_before", [True, False])
def test_a_format_1_backup_from_a_site_gives_a_single_door_nothing_back(
    site, first_release, tmp_path, left_before
):
    password = [site.server.password]
    with released_door(first_release, tmp_path / "door") as door:
        door.admin("person", "add", "ann", "Ann")
        door.admin("person", "pin", "ann")
        door.admin("rule", "add", "members", "sun", "10-11")
        door.admin("site", "init", site.url, "--ca", site.server.certificate, answers=password)
        secret = door.admin("backup", "now", tmp_path / "b.vgb")["recovery_secret"]
        for line in ("person pin ann --clear", "rule remove default"):
            door.admin("--as", OWNER, *line.split(), answers=password)
        if left_before:
            door.admin("site", "leave", "--yes")
    with Simulator(tmp_path / "door") as door:
        if not left_before:
            door.admin("site", "leave", "--force", "--yes")
        restored = door.admin("backup", "restore", tmp_path / "b.vgb", "--yes", answers=[secret])
        assert (restored["rules_held_back"], restored["kept_without_pin"]) == (["default"], 1)
        assert "site" not in door.admin("status") and not restored["knows_since"]


def test_a_rule_removed_on_a_replaced_card_stays_removed(first_release, tmp_path):
    restore = ("backup", "restore", tmp_path / "b.vgb", "--yes")
    with released_door(first_release, tmp_path / "dead") as door:
        secret = door.admin("backup", "now", tmp_path / "b.vgb")["recovery_secret"]
    with released_door(first_release, tmp_path / "new") as door:
        door.admin(*restore, answers=[secret])
        door.admin("rule", "remove", "default")
    with Simulator(tmp_path / "new") as door:
        assert door.admin(*restore, answers=[secret])["rules_held_back"] == ["default"]
        door.admin(*restore, "--give-back", "members", answers=[secret])
        assert len(door.admin("rule", "list")) == 1


def test_an_upgrade_that_fails_changes_nothing(site, front, monkeypatch):
    before = layout_of(site)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "_PROGRAM", (*schema._PROGRAM, "changes"))
        with pytest.raises(VeingateError, match="already exists"):
            front.as_owner("site upgrade")
    assert layout_of(site) == before
    front.as_owner("site upgrade")
    front.as_owner("person suspend ann")
    assert layout_of(site) == before and not front.admits("ann")


def test_only_the_sites_maker_upgrades_it(front):
    front.as_owner("site add-admin upgrader owner", PASSWORD)
    with pytest.raises(VeingateError, match=f"only {OWNER}"):
        front.run("--as upgrader site upgrade", PASSWORD)
