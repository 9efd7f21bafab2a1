"""Neither a wrong clock, a small disk nor a lost file destroys what cannot be replaced."""

import shutil
from types import SimpleNamespace

import pytest

from appliance.errors import VeingateError
from appliance.store.upkeep import Upkeep

YEARS_45_S = 45 * 365 * 86_400


def backups(desk):
    return [backup["name"] for backup in desk("backup list")]


@pytest.mark.parametrize("restart", [False, True])
def test_a_mistyped_year_ages_nothing_and_hides_nothing(ada, restart):
    visitor, first = ada("visitor add Vera")["id"], ada("backup now")
    for jump_s in (YEARS_45_S, -YEARS_45_S):
        ada.time.wall_s += jump_s
        ada.store.clock.vouch()
        if restart:
            ada.restart()
        ada("unlock")
        Upkeep(ada.store).chores()
        ada.time.advance(60)
    assert first["name"] in backups(ada) and visitor in ada.ids()
    assert ada("log")[0]["detail"].startswith("person add")

    ada("person add 2 Later")
    assert ada("log --last 1")[0]["person"] == "2"
    ada("backup now")
    ada("backup restore --yes", first["recovery_secret"])
    assert "2" in ada.ids()


def test_the_newest_good_backup_stays_however_old(ada, monkeypatch):
    old, good, damaged = (ada("backup now")["name"] for _ in range(3))
    (ada.store.backup_folder / damaged).write_bytes(b"damaged")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50 * 2**20))
    ada.time.advance(days=31)
    Upkeep(ada.store).chores()
    assert good in backups(ada) and old not in backups(ada)
    assert "too little room" in ada.store.faults()[0]


def test_a_restore_after_losing_the_keys_keeps_the_log(ada):
    secret = ada("backup now")["recovery_secret"]
    ada("unlock")
    before = ada("log")
    ada.lose_power("lose the keys")
    ada("backup restore --yes", secret)
    assert ada("log")[: len(before)] == before


def test_lost_keys_come_back_from_a_backup_with_everyone_added_since(ada):
    secret = ada("backup now")["recovery_secret"]
    ada("person add 2 Later")
    ada.enrol("2")
    ada.lose_power("lose the keys")
    with pytest.raises(VeingateError, match="opens neither"):
        ada("key recover", "AAAAA")
    ada("key recover", secret)
    ada.restart()
    assert ada.templates().keys() == {"1001", "2"}


def test_a_key_file_that_vanishes_is_a_fault_while_it_can_still_be_written_again(ada):
    (ada.state / "keys.json").unlink()
    assert "key recover" in ada.store.faults()[0]
    ada("key recover")
    ada.restart()
    assert (ada.store.faults(), ada.reason("1001")) == ([], "allowed")


def test_a_damaged_database_is_kept_sealed_and_can_be_had_back(ada):
    secret = ada("backup now")["recovery_secret"]
    ada.restart()
    ada.lose_power("cut the database")
    ada("backup restore --yes", secret)
    ada("person erase 1001 --yes")
    assert not any(b"Lovelace" in path.read_bytes() for path in ada.state.rglob("*.*"))
    (name,) = (row["name"] for row in ada("store salvage") if row["name"].endswith(".db.sealed"))
    ada(f"store salvage {name} out.db", secret)
    assert b"Lovelace" in ada.files["out.db"]


def test_a_damaged_database_that_format_1_set_aside_is_sealed(ada):
    ada("backup now")
    (ada.store.backup_folder / "veingate-20400601-120000.damaged.db").write_bytes(b"Erased Name")
    Upkeep(ada.store).chores()
    assert len(ada("store salvage")) == 1
    assert not any(b"Erased Name" in path.read_bytes() for path in ada.state.rglob("*.*"))
