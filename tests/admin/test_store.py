"""The database, its key and the clock, when things go wrong."""

import os
import resource
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from unittest import mock

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from appliance.access.rules import Factors
from appliance.errors import VeingateError
from appliance.store import audit, models
from appliance.store.audit import Entry, Kind
from appliance.store.spool import Spool
from appliance.store.upkeep import Upkeep
from tests.admin.desk import PASSWORD


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def quiet(caplog):
    """The log's own file cannot be written either."""
    caplog.set_level("CRITICAL")


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migration_makes_the_models(desk):
    with desk.store.database.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), models.metadata) == []


def test_only_the_owner_can_read_the_files(ada):
    ada("account add kim owner", PASSWORD)
    ada("backup now")
    assert {path.stat().st_mode & 0o077 for path in ada.state.rglob("*")} == {0}


def test_a_database_of_a_newer_release_is_left_alone(ada):
    with ada.store.database.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '99'"))
    ada.restart()
    assert "newer release" in ada.store.faults()[0]
    assert ada.reason("1001") == "out of service"


def test_a_template_moved_to_another_person_opens_nothing(ada):
    ada("person add 2 Eve")
    with ada.store.database.writing() as db:
        db.execute(models.hands.update(), {"person_key": ada.store.people.get("2").key})
    assert ada.templates() == {}
    with pytest.raises(VeingateError, match="1 of 1 templates are damaged"):
        ada("store check")


def test_damage_deep_in_the_file_is_found_by_the_upkeep(ada):
    with ada.store.database.reading() as db:
        page = db.scalar(text("SELECT rootpage FROM sqlite_schema WHERE name = 'events'"))
    ada.close()
    with ada.store.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    ada.open()
    Upkeep(ada.store).chores()
    assert ada.reason("1001") == "out of service"


@pytest.mark.parametrize("restarted", [False, True])
def test_on_a_full_disk_hands_get_in_and_their_events_wait(ada, quiet, restarted):
    visitor = ada("visitor add Guest")["id"]
    ada("account add kim owner", PASSWORD)
    if restarted:
        ada.close()
    with full_disk():
        if restarted:
            ada.open()
        verdict = ada.store.admit("1001", Factors.HAND)
        ada.store.audit.record(Entry(Kind.GRANTED, "hand", verdict.person))
        upkeep = Upkeep(ada.store)
        upkeep.tick()
        waiting = ada("log --kind granted")
        faults = ada.store.faults()
        visit = ada.reason(visitor, Factors.PIN)
        assert ada.store.accounts.log_in("kim", PASSWORD)
        for change in (lambda: ada("person add 2 Bo"), lambda: ada.store.counts.put("pin", 1)):
            with pytest.raises(VeingateError, match="disk is full"):
                change()
    assert verdict.allowed and visit == "out of service" and "disk is full" in faults[0]
    assert [(event["person"], event["flags"]) for event in waiting] == [("1001", "buffered")]

    upkeep.tick()

    assert ada.store.faults() == [] and ada.store.audit.buffered == 0
    assert ada("log --kind granted") == waiting
    assert ada("log verify")["intact"]
    assert ada.reason(visitor, Factors.PIN) == "allowed"


@contextmanager
def refusing_events(desk):
    """Unlike `full_disk`, a real one lets a file be overwritten in place."""
    with desk.store.database.writing() as db:
        db.execute(text("ALTER TABLE chains RENAME TO away"))
    yield
    with desk.store.database.writing() as db:
        db.execute(text("ALTER TABLE away RENAME TO chains"))


def test_waiting_events_outlive_a_restart_and_are_stored_once(ada):
    spool = ada.state / "waiting-events"
    reserved = spool.stat().st_size
    with refusing_events(ada):
        for kind, detail in (("granted", "one"), ("granted", "torn"), ("failed", "two")):
            ada.store.audit.record(Entry(Kind(kind), detail, ada.store.people.get("1001")))
            ada.time.advance(1)
        ada.restart()
        ada.store.audit.record(Entry(Kind.DOOR, "three"))
        left = spool.read_bytes().replace(b"torn", b"t\0\0\0")
    assert len(left) == reserved

    # The second time, it is as if the power had failed before the spool was cleared.
    for _ in range(2):
        spool.write_bytes(left)
        ada.store.database.engine.dispose()
        ada.open()
        ada.store.audit.flush()
        found = [(event["detail"], event["person"]) for event in ada("log --flagged")]
        assert found == [("one", "1001"), ("two", "1001"), ("three", None)]
    assert not any(spool.read_bytes()) and ada("log verify")["intact"]


@given(st.binary(max_size=50), st.lists(st.text(max_size=40), max_size=6))
def test_a_spool_gives_back_what_fitted_whatever_was_in_it(tmp_path_factory, junk, details):
    path = tmp_path_factory.getbasetemp() / "spool"
    path.write_bytes(junk)
    rows = [{"detail": detail} for detail in details]
    with mock.patch("appliance.store.spool.SPOOL_BYTES", 600):
        spool = Spool(path)
        assert spool.read() == []
        spool.add(rows)
    found = Spool(path).read()
    assert found == rows[: len(found)] and bool(found) == bool(rows) and path.stat().st_size <= 600


def test_a_flipped_bit_in_a_person_is_found_at_the_start_or_refused(ada):
    def flip(old, new):
        ada.close()
        ada.store.path.write_bytes(ada.store.path.read_bytes().replace(old, new))
        ada.open()

    ada("person edit 1001 --until 2050-01-01")
    flip(b"2050-01-01", b"2050-01-0q")
    assert ada.reason("1001") == "out of service"
    flip(b"1001Ada", b"1003Ada")
    assert "damaged" in ada.store.faults()[0]


def test_a_change_holds_at_once_after_a_start_on_a_full_disk(ada, quiet):
    ada.close()
    with full_disk():
        ada.open()
        assert ada.reason("1001") == "allowed"
    with ada.store.database.snapshot():
        ada("person suspend 1001")
    assert {ada.reason("1001") for _ in range(6)} == {"suspended"}


def test_a_key_that_comes_back_puts_the_door_in_service(ada):
    ada.close()
    (ada.state / "keys.json").rename(ada.state / "away")
    ada.open()
    upkeep = Upkeep(ada.store)
    upkeep.tick()
    assert ada.reason("1001") == "out of service" and not (ada.state / "keys.json").exists()
    (ada.state / "away").rename(ada.state / "keys.json")
    upkeep.tick()
    assert ada.reason("1001") == "allowed"


def test_a_first_start_on_a_full_disk_is_no_damage(new_desk, quiet):
    with full_disk():
        desk = new_desk("door")
    with pytest.raises(VeingateError, match="not damaged"):
        desk("store reset --yes")
    Upkeep(desk.store).tick()
    assert desk("person add 1 Ada")


def test_the_buffer_is_bounded_and_says_what_it_lost(new_desk, quiet, monkeypatch):
    monkeypatch.setattr(audit, "MAX_BUFFERED", 5)
    desk = new_desk("door")
    with full_disk():
        desk.store.audit.record(Entry(Kind.GRANTED))
        for _ in range(8):
            desk.store.audit.record(Entry(Kind.FAILED))
    desk.store.audit.flush()
    assert [event["kind"] for event in desk("log")] == ["granted", *["failed"] * 5, "fault"]
    assert desk("log")[-1]["detail"].startswith("3 events")


def test_a_decision_and_its_event_do_not_wait_for_a_long_write(ada):
    def at_the_door():
        ada.store.audit.record(Entry(Kind.GRANTED, ada.reason("1001")))

    with ada.store.database.writing():
        ada("person suspend 1001")
        door = threading.Thread(target=at_the_door)
        door.start()
        door.join(30)
        assert not door.is_alive()
    ada.store.audit.flush()
    assert [(e["detail"], e["flags"]) for e in ada("log --kind granted")] == [("allowed", None)]


def test_an_erasure_under_a_reader_is_wiped_when_it_ends(ada):
    with ada.store.database.snapshot() as db:
        db.execute(text("SELECT count(*) FROM people"))
        assert "last traces" in ada("person erase 1001 --yes")["message"]
    Upkeep(ada.store).tick()
    assert b"Lovelace" not in ada.disk_bytes()


WRITER = """
import sys, itertools, pathlib
from tests.admin.desk import Desk
desk = Desk(pathlib.Path(sys.argv[1]))
for batch in itertools.count():
    desk.import_text("id,name\\n" + "".join(f"{batch}-{n},N\\n" for n in range(50)))
    print(batch, flush=True)
"""


def test_a_kill_keeps_every_acknowledged_change_and_no_half_of_one(tmp_path, new_desk, quiet):
    command = [sys.executable, "-c", WRITER, tmp_path / "killed"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as writer:
        for _ in range(5):
            writer.stdout.readline()
        writer.send_signal(signal.SIGKILL)
        acknowledged = 5 + len(writer.stdout.readlines())
    with full_disk():
        desk = new_desk("killed")
        assert desk.reason("4-49") == "allowed"
    assert len(desk.ids()) in (acknowledged * 50, acknowledged * 50 + 50)
    assert desk("log verify")["events"] == len(desk.ids()) // 50 * 51


def test_a_first_start_that_was_cut_short_is_finished(desk):
    desk.close()
    desk.store.path.rename(desk.state / "veingate.db.first")
    desk.open()
    assert desk("person add 1 Ada")
