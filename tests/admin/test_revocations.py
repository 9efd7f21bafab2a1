"""Access that was taken away stays away, and can be taken away on any disk."""

import threading

import pytest

from appliance.access.rules import Factors
from appliance.errors import VeingateError
from appliance.store.upkeep import Upkeep
from tests.admin.desk import PASSWORD
from tests.admin.disks import failing_disk


@pytest.fixture
def door(ada):
    ada("person add 2 Bo --card 7")
    ada.enrol("2", b"two")
    ada.secret = ada("backup now a.vgb")["recovery_secret"]
    ada.restore = lambda words: ada(f"backup restore {words} --yes", ada.secret)
    return ada


def test_two_restores_in_a_row_bring_nobody_back(door):
    for who in "34":
        door(f"person add {who} Late")
        door.enrol(who)
    door("backup now b.vgb")
    door("person suspend 3")
    door("person withdraw 4 --yes")
    door.restore("a.vgb")
    door.restore("b.vgb")
    assert door.reason("3") == "suspended" and "4" not in door.templates()
    assert door("person show 4")["consents"][-1]["answer"] == "withdrawn"


def test_a_replaced_card_and_hand_stay_dead_and_their_successors_work(door):
    door("person edit 2 --card 8")
    door.enrol("2", b"new")
    door.restore("a.vgb")
    assert (door("person show 2")["card"], door.templates()["2"]) == ("8", b"new")


def test_what_was_given_again_is_in_a_later_backup(door):
    for line in ("person suspend 2", "person resume 2", "person withdraw 2 --yes"):
        door(line)
    door.enrol("2", b"again")
    door("backup now b.vgb")
    door.restore("a.vgb")
    door.restore("b.vgb")
    assert (door.reason("2"), door.templates()["2"]) == ("allowed", b"again")


@pytest.mark.parametrize("copy_lost", [False, True])
def test_the_record_outlives_a_database_that_was_cut_short(door, copy_lost):
    for line in ("person erase 1001 --yes", "person suspend 2", "rule remove default"):
        door(line)
    door.restart()
    if copy_lost:
        (door.state / "revocations").unlink()
    door.lose_power("cut the database")
    assert door.restore("a.vgb")["rules_held_back"] == ["default"]
    assert (door.ids(), door.reason("2"), door("rule list")) == (["2"], "suspended", [])


def test_the_record_outlives_the_card_in_a_backup_folder_on_other_media(new_desk, tmp_path):
    dead = new_desk("dead", backup_folder=tmp_path / "stick")
    dead("person add 1 Leaver")
    for name in ("kept", "gone", "demoted"):
        dead(f"account add {name} owner", PASSWORD)
    secret = dead("backup now")["recovery_secret"]
    dead("account password gone", f"another {PASSWORD}")
    for line in ("person suspend 1", "account remove gone", "account role demoted auditor"):
        dead(line)
    dead.restart()
    assert list(dead.store.accounts.roles()) == ["demoted", "kept"]
    blank = new_desk("blank", backup_folder=tmp_path / "stick")
    blank("backup restore --yes", secret)
    assert (blank.reason("1"), list(blank.store.accounts.roles())) == ("suspended", ["kept"])


@pytest.mark.parametrize("how", ["lose the log", "flip the log"])
def test_a_damaged_write_ahead_log_keeps_the_suspension_and_is_a_fault(door, how):
    door.restart()
    door("person suspend 2")
    door("person add 3 Cy")
    door.lose_power(how)
    door.restart()
    assert door.reason("2") == "suspended"
    assert "has lost its last" in door.store.faults()[0]
    with pytest.raises(VeingateError, match="has lost"):
        door("store check")
    door("fault clear")
    door.restart()
    assert door.store.faults() == []


def test_the_record_names_nobody(door):
    door("person add lovelace Ada --card 12:34567")
    door("person edit lovelace --card none")
    door("person erase lovelace --yes")
    door("person erase 1001 --yes")
    kept = (door.state / "revocations").read_bytes().lower()
    assert kept.count(b"erasure") == 2 and b"lovelace" not in kept and b"12:34567" not in kept


def test_an_owner_undoes_an_erasure_by_name_and_no_other(door):
    door("person erase 1001 --yes")
    door("person erase 2 --yes")
    for typed, cause in (("nobody", "nothing was taken"), ("2:shoes", "after the colon")):
        with pytest.raises(VeingateError, match=cause):
            door.restore(f"a.vgb --give-back {typed}")
    door.restore("a.vgb --give-back 2")
    door.lose_power("lose the database")
    door.restore("a.vgb")
    assert door.templates() == {"2": b"two"}


@pytest.mark.parametrize("how", ["full", "read-only"])
def test_a_failing_disk_refuses_grants_but_no_revocation(door, how):
    with failing_disk(how, door.state):
        message = door("person suspend 2")["message"]
        with pytest.raises(VeingateError, match="nothing was saved"):
            door("person edit 1001 --name Other --until 2041-01-01")
        door.restart()
        assert (door.reason("2"), door.reason("1001")) == ("suspended", "allowed")
        faults = " ".join(door.store.faults())
    assert ("No disk" in message) == ("no disk has recorded" in faults) == (how == "read-only")
    if how == "read-only":
        Upkeep(door.store).tick()
    door.lose_power()
    assert door.reason("2") == "suspended"
    assert door("person show 1001")["valid_until"] is None


def test_a_visitors_last_use_does_not_wait_for_an_admins_change(desk):
    visitor, reasons = desk("visitor add Vera --uses 1")["id"], []

    def enter_twice():
        reasons.extend(desk.reason(visitor, Factors.PIN) for _ in range(2))

    with desk.store.database.writing():
        (kiosk := threading.Thread(target=enter_twice)).start()
        kiosk.join()
    desk.lose_power()
    assert [*reasons, desk.reason(visitor, Factors.PIN)] == ["allowed", *["no uses left"] * 2]
