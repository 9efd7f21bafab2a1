"""Every release must open a database and a backup of format 1, with nobody enrolling again."""

import shutil

import pytest

from appliance.access.rules import Factors
from appliance.biometrics.matching.gallery import Gallery
from appliance.store.going_back import go_back
from tests.admin.desk import PASSWORD
from tests.admin.disks import failing_disk
from tests.admin.make_format_1 import FOLDER, HANDS, PIN, STATE_FILES, template_of


@pytest.fixture(params=["database", "backup"])
def old(request, new_desk, tmp_path):
    if request.param == "database":
        (tmp_path / "old").mkdir()
        for name in STATE_FILES:
            shutil.copyfile(FOLDER / name, tmp_path / "old" / name)
        return new_desk("old")
    desk = new_desk("blank")
    desk.files["b.vgb"] = (FOLDER / "backup.vgb").read_bytes()
    desk("backup restore b.vgb --yes", (FOLDER / "recovery-secret.txt").read_text())
    return desk


def test_people_rules_secrets_and_log_mean_what_they_did(old):
    store = old.store
    assert store.faults() == [] and store.door == "front"
    *staff, visitor = old.ids()
    assert staff == ["001", "002", "003", "004"]
    assert old("person show 001")["card"] == "12:3456"
    assert old("person show 002")["consents"][0]["answer"] == "accepted"
    expected = ["allowed", "outside the hours", "suspended", "allowed"]
    assert [old.reason(person_id) for person_id in staff] == expected
    nights = ("2040-12-24 23:00", "2040-12-25 23:00", "2041-01-01 23:00")
    expected = ["needs a PIN too", "holiday", "expired"]
    assert [old(f"why 002 {night}")["reason"] for night in nights] == expected
    assert [old.reason(visitor, Factors.PIN) for _ in range(3)][1:] == ["allowed", "no uses left"]
    assert store.pins.check(store.people.get("004"), PIN)
    assert store.accounts.log_in("kim", PASSWORD) == "kim"
    assert old("log --kind granted")[0]["time"] == "2040-06-04T14:00:00+02:00"
    assert old("log verify")["events"] > 20

    gallery = Gallery()
    for hand in store.hands.load(store.hands.ids()):
        gallery.add(*hand)
    assert [gallery.identify(template_of(who, shot=9)).person_id for who in HANDS] == list(HANDS)


@pytest.mark.parametrize("old", ["database"], indirect=True)
def test_a_backup_of_format_1_gives_back_nothing_taken_after_the_upgrade(old):
    for line in ("person withdraw 001 --yes", "person pin 004 --clear", "rule remove default"):
        old(line)
    old.files["b.vgb"] = (FOLDER / "backup.vgb").read_bytes()
    old("backup restore b.vgb --yes", (FOLDER / "recovery-secret.txt").read_text())
    assert old.templates().keys() == {"002", "003"}
    assert not old.store.pins.check(old.store.people.get("004"), PIN)
    assert [rule["group"] for rule in old("rule list")] == ["night"]


def test_going_back_loses_no_waiting_revocation_and_hides_no_later_backup(new_desk):
    desk = new_desk("door")
    desk("person add 1 Ada")
    desk("backup now")
    with failing_disk("read-only", desk.state):
        desk("person suspend 1")
        desk.close()
    assert go_back(desk.state, desk.settings, desk.runtime, "1")
    (later := desk.state / "backups/veingate-20400605-000000.vgb").touch()
    desk.open()
    assert (desk.reason("1"), desk("backup list")[-1]["name"]) == ("suspended", later.name)
