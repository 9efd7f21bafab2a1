"""The log: what it holds, its chain, and its limits."""

import pytest
from sqlalchemy import text

from appliance.errors import VeingateError
from appliance.store import history
from appliance.store.audit import Entry, Kind
from appliance.store.backup import folder
from appliance.store.upkeep import Upkeep
from appliance.tables import read_table


def record(desk, kind, count=1, **fields):
    with desk.store.database.writing():
        for _ in range(count):
            desk.store.audit.record(Entry(kind, **fields))


def details(desk, options=""):
    return [event["detail"] for event in desk(f"log {options}")]


def test_filters(ada):
    ada.time.advance(days=1)
    record(ada, Kind.GRANTED, detail="hand", person=ada.store.people.get("1001"), score=9.126)
    ada.time.advance(days=1)
    ada("unlock", actor="kim")
    assert details(ada, "--kind granted") == details(ada, "--person 1001 --last 1") == ["hand"]
    assert details(ada, "--since yesterday --until yesterday") == ["hand"]
    assert details(ada, "--since tuesday --until 2040-06-05") == ["hand"]
    assert details(ada, "--since 1h") == details(ada, "--admin Kim --kind admin") == ["unlock"]
    assert details(ada, "--flagged") == details(ada, "--door other") == []
    assert ada("log --kind granted")[0]["score"] == 9.13


def test_a_refused_unlock_is_logged_too(desk):
    desk("lockdown on")
    with pytest.raises(VeingateError, match="lockdown"):
        desk("unlock")
    assert details(desk) == ["lockdown on", "unlock refused: the door is in lockdown"]


def test_a_failed_change_is_logged_without_its_words(desk):
    with pytest.raises(VeingateError):
        desk("person suspend ada")
    assert details(desk) == ["person suspend failed"]


def test_export_has_every_event_once_across_pages(desk, monkeypatch):
    monkeypatch.setattr(history, "PAGE_ROWS", 7)
    record(desk, Kind.DOOR, 20, detail="=evil()")
    desk("log export log.csv --kind door")
    rows = [row.cells for row in read_table(desk.files["log.csv"], "log.csv", ["seq"])]
    assert [row["seq"] for row in rows] == [str(n) for n in range(1, 21)]
    assert rows[0]["detail"] == "'=evil()"


@pytest.mark.parametrize(
    ("tampering", "named"),
    [
        ("UPDATE events SET detail = 'x' WHERE seq = 3", "event 3 was changed"),
        ("UPDATE events SET at_us = at_us + 1 WHERE seq = 1", "event 1 was changed"),
        ("DELETE FROM events WHERE seq = 1", "event 1 is missing"),
        ("DELETE FROM events WHERE seq = 3", "event 3 is missing"),
        ("DELETE FROM events WHERE seq = 5", "after 4 are missing"),
        ("DELETE FROM events", "after 0 are missing"),
    ],
)
def test_tampering_shows(desk, tampering, named):
    record(desk, Kind.DOOR, 5, score=-0.001)
    assert desk("log verify")["events"] == 5
    with desk.store.database.writing() as db:
        db.execute(text(tampering))
    with pytest.raises(VeingateError, match=named):
        desk("log verify")


def test_a_flood_of_failed_tries_pushes_out_nothing_else(new_desk):
    desk = new_desk("small", max_events=100, max_failed_tries=100)
    record(desk, Kind.GRANTED, 90)
    record(desk, Kind.FAILED, 300)
    Upkeep(desk.store).chores()
    assert len(desk("log --kind granted --last 999")) == 90
    assert len(desk("log --kind failed --last 999")) == 100
    record(desk, Kind.DOOR, 50)
    Upkeep(desk.store).chores()
    assert len(desk("log --kind granted --last 999")) == 50
    assert desk("log verify")["events"] == 200


def test_retention_counts_only_time_that_has_really_passed(new_desk):
    desk = new_desk("brief", event_keep_days=30, expired_keep_days=10)
    desk("person add 1 Leaver --until today")
    desk("person add 2 Stayer")
    desk("visitor add Guest")
    old_backup = desk("backup now")["name"]

    def kept():
        Upkeep(desk.store).chores()
        backups = [backup["name"] for backup in desk("backup list")]
        return len(desk.ids()), "person add" in details(desk), old_backup in backups

    desk.time.advance(days=10)
    assert kept() == (3, True, True)
    desk.time.wall_s += 40 * 86_400
    assert kept() == (3, True, True)
    desk.store.clock.vouch()
    assert kept() == (3, True, True)
    desk.time.advance(days=31)
    assert kept() == (1, False, False)
    assert desk("log verify")["intact"]


def test_backups_outlast_their_limit_while_the_database_is_damaged(ada):
    secret = ada("backup now")["recovery_secret"]
    ada.close()
    ada.store.path.write_bytes(b"garbage" * 1000)
    ada.time.advance(days=45)
    ada.open()
    ada.store.clock.vouch()
    Upkeep(ada.store).chores()
    assert ada("backup restore --yes", secret)["hands"] == 1


def test_a_blank_card_neither_expires_nor_supersedes_the_backups_it_finds(ada, new_desk):
    made = ada("backup now")
    blank = new_desk("blank", backup_folder=ada.store.backup_folder)
    blank("backup secret")
    blank.time.advance(days=45)
    Upkeep(blank.store).chores()
    assert blank("backup restore --yes", made["recovery_secret"])["hands"] == 1
    Upkeep(blank.store).chores()
    (backup,) = blank("backup list")
    assert backup["name"] != made["name"]


def test_backups_come_on_schedule(desk):
    desk("person add 1 Ada")
    desk("backup secret")
    counts = []
    for hours in (0, 23, 2):
        desk.time.advance(hours * 3600)
        Upkeep(desk.store).chores()
        counts.append(len(desk("backup list")))
    assert counts == [1, 1, 2]


def test_a_backup_that_would_fill_the_disk_is_a_fault_until_one_succeeds(desk, monkeypatch):
    desk("person add 1 Ada")
    desk("backup secret")
    with monkeypatch.context() as crowded:
        crowded.setattr(folder, "SPARE_BYTES", 2**60)
        Upkeep(desk.store).chores()
    assert "too little room" in desk.store.faults()[0] and desk("backup list") == []
    Upkeep(desk.store).chores()
    assert desk.store.faults() == []
