import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.errors import VeingateError
from appliance.site.server import connect, parse_login
from appliance.store.audit import Entry, Kind
from appliance.store.upkeep import Upkeep
from hw_sim.loopback import make_certificate
from tests.site.waiting import until

TEMPLATE = b"the veins of Ann's right hand"


def test_a_working_door_becomes_a_site_with_nothing_lost(site, tmp_path):
    door = site.new_door()
    for line in (
        "zone set Europe/Berlin",
        "group add cleaners",
        "group add alumni",
        "rule add cleaners daily 22:00-06:00 --door main --until 2099-01-01",
        "holiday add 2098-12-24 Christmas",
        "person add 007 Ann Änderson\\t --card 1:2 --group members --group cleaners",
        "person add old Otto --group alumni",
        "person add gone Greta",
        "person erase gone --yes",
        "visitor add Vera --uses 3",
        "enrol code 007",
    ):
        door.run(line)
    door.save_hand("007", TEMPLATE, pin="471108")
    views = ("person list", "person show 007", "group list", "holiday list")
    before = [door.run(view) for view in views]
    log = door.run("log")

    door.init("front")

    assert [door.as_owner(view) for view in views] == before
    assert [rule["door"] for rule in door.as_owner("rule list")] == ["front", "(all)"]
    assert door.as_owner("log")[: len(log)] == log
    assert door.as_owner("log verify")["intact"]
    lab = site.new_door().join("lab")
    assert lab.templates() == door.templates() == [("007", TEMPLATE)]
    assert lab.store.pins.check(lab.store.people.get("007"), "471108")
    assert lab.store.policy.zone().key == "Europe/Berlin"


def test_neither_the_server_nor_a_door_keeps_what_it_should_not(site, front):
    front.enrol("ann", TEMPLATE)
    site.server.run("pg_dump", "--file=plain", site.database)
    dump = (site.server.folder / "plain").read_text()
    assert "Ann Archer" in dump
    assert TEMPLATE.hex() not in dump
    assert site.secret not in dump
    password = site.server.password
    assert password not in front.membership.credential.model_dump_json()
    assert not any(password.encode() in path.read_bytes() for path in front.folder.glob("*.*"))


def test_the_servers_identity_is_verified_by_default(site, tmp_path):
    door = site.new_door()
    another, _ = make_certificate(tmp_path)
    by_name = site.url.replace("127.0.0.1", "localhost")
    for address, cause in (
        (site.url, "certificate"),
        (f"{site.url} --ca {another}", "certificate verify failed"),
        (f"{by_name} --ca {site.server.certificate}", "does not match host name"),
        (f"{site.url} --ca {__file__}", "not a certificate"),
    ):
        with pytest.raises(VeingateError, match=cause):
            door.run(f"site init {address}", site.server.password)
    door.init("front")
    encrypted = "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)"
    assert set(site.query(f"{encrypted} WHERE usename LIKE '%door%'")) == {(True,)}


def test_sslmode_require_encrypts_without_a_certificate(site):
    login = parse_login(f"{site.url}?sslmode=require", site.server.password, None)
    with connect(login) as connection:
        assert connection.pgconn.ssl_in_use


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("db.example.org", "needs a user, a host and a database"),
        ("postgresql://db.example.org/site", "needs a user"),
        ("postgresql://a@%2Frun%2Fpostgresql/site", "a host"),
        ("postgresql://a:hunter2@db.example.org/site", "leave the password out"),
        ("postgresql://a@db.example.org/site?sslmode=prefer", "sslmode is one of"),
        ("postgresql://a@db.example.org/site?sslrootcert=/etc/x", "--ca"),
        ("postgresql://a@db.example.org/site?passfile=/etc/x", "may not set passfile"),
    ],
)
def test_a_bad_address_is_explained(url, cause):
    with pytest.raises(VeingateError, match=cause):
        parse_login(url, "", None)


@given(st.sampled_from(["", "postgresql://", "postgresql://a@b/c?"]), st.text(), st.binary())
def test_any_address_or_certificate_is_read_or_refused(start, rest, authority):
    for arguments in ((start + rest, "", None), ("postgresql://a@b/c", "", authority)):
        try:
            login = parse_login(*arguments)
        except VeingateError:
            continue
        assert login.address.options["sslmode"] == "verify-full"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        ("CREATE TABLE payroll ()", "needs an empty database"),
        ("GRANT CREATE ON SCHEMA public TO PUBLIC", "REVOKE CREATE"),
        ("UPDATE pg_database SET encoding = 0 WHERE datname = current_database()", "UTF8"),
    ],
)
def test_init_refuses_an_unfit_database(site, spoil, cause):
    with site.server.as_superuser(site.database) as connection:
        connection.execute(spoil)
    with pytest.raises(VeingateError, match=cause):
        site.new_door().init("front")


def test_a_refused_join_changes_nothing(site, front):
    door = site.new_door()
    door.run("person add zoe Zoe")
    with pytest.raises(VeingateError, match="password authentication failed"):
        door.run(f"site join {door.url} --ca {site.server.certificate}", "wrong", site.secret)
    with pytest.raises(VeingateError, match="wrong site secret"):
        door.join("lab", secret="AAAAA")
    with pytest.raises(VeingateError, match="1 of this door's people are not in the site"):
        door.join("lab")
    with pytest.raises(VeingateError, match="has a door named front"):
        door.join("front", "--replace")
    with pytest.raises(VeingateError, match="holds a site already"):
        door.init("lab")
    assert (door.ids(), door.store.door, door.membership.credential) == (["zoe"], "main", None)

    door.join("lab", "--replace", secret=f" {site.secret.lower()} ")
    assert door.ids() == ["ann", "bob"]


def test_an_event_that_met_another_writer_is_sent_by_the_next_round(site, lab):
    with lab.store.database.sole_writer(), ThreadPoolExecutor() as pool:
        pool.submit(lab.store.audit.record, Entry(Kind.DOOR, "held up")).result()
    assert lab.membership.catch_up()
    assert site.query("SELECT door FROM events WHERE detail = 'held up'") == [("lab",)]


def test_a_door_leaves_with_its_copy_and_can_come_back(site, front, lab):
    front.enrol("ann", TEMPLATE)
    lab.store.audit.record(Entry(Kind.DOOR, "the last event"))
    login = lab.membership.credential.login
    lab.run("site leave --yes")
    assert site.query("SELECT door FROM events WHERE detail = 'the last event'") == [("lab",)]
    assert site.query(f"SELECT rolcanlogin FROM pg_roles WHERE rolname = '{login.user}'") == [
        (False,)
    ]
    assert lab.templates() == [("ann", TEMPLATE)]
    lab.run("person edit ann --name Changed")
    assert lab.admits("ann")

    lab.join("lab")
    assert lab.store.people.get("ann").name == "Ann Archer"
    assert front.as_owner("log verify")["intact"]


def test_a_suspension_made_while_away_holds_after_coming_back(front, lab):
    lab.run("site leave --yes")
    lab.run("person suspend ann")
    lab.join("lab")
    assert [lab.admits("ann"), lab.admits("bob"), front.admits("ann")] == [False, True, True]
    assert lab.run("site status")["suspended_here"] == ["ann"]


def test_a_door_made_from_anothers_backup_leaves_that_doors_log_to_it(site, tmp_path):
    first, second = site.new_door(), site.new_door()
    first.run("person add ann Ann")
    secret = first.run(f"backup now {tmp_path / 'b.vgb'}")["recovery_secret"]
    second.run(f"backup restore {tmp_path / 'b.vgb'} --yes", secret)
    first.init("front")
    second.join("lab")
    for door in (first, second):
        door.store.audit.record(Entry(Kind.DOOR, "afterwards"))
        door.sync()
    arrived = site.query("SELECT door FROM events WHERE detail = 'afterwards' ORDER BY door")
    assert arrived == [("front",), ("lab",)]
    assert first.as_owner("log verify")["intact"]


def test_backups_of_a_sites_people_expire_after_the_door_has_dropped_them(lab, monkeypatch):
    lab.run("backup secret")
    Upkeep(lab.store).chores()
    (old,) = lab.run("backup list")
    lab.run("site leave --erase --yes")
    later_s = lab.store.clock.now_s() + 31 * 86_400
    monkeypatch.setattr(lab.store.clock, "now_s", lambda: later_s)
    monkeypatch.setattr(lab.store.clock, "older_than", lambda age_s: later_s - age_s)
    Upkeep(lab.store).chores()
    assert old not in lab.run("backup list")


def test_leaving_while_cut_off_must_be_forced(lab):
    lab.cut_off()
    with pytest.raises(VeingateError, match="--force"):
        lab.run("site leave --yes")
    assert "site revoke lab" in lab.run("site leave --force --erase --yes")["message"]
    assert lab.ids() == []


def test_a_cut_off_door_trusts_its_copy_only_so_long_even_across_a_restart(site, front):
    door = site.new_door(trust_hours=1 / 3600).join("lab")
    door.cut_off()
    until(lambda: not door.admits("ann"))
    door.stop()
    door.start()
    assert not door.admits("ann")
    assert "too old" in door.membership.faults()["site"]
    door.cable.cut = False
    until(lambda: door.admits("ann"))


def test_a_dead_card_is_replaced_from_a_backup_that_is_not_trusted_alone(
    site, front, lab, tmp_path
):
    secret = lab.run(f"backup now {tmp_path / 'lab.vgb'}")["recovery_secret"]
    lab.stop()
    front.as_owner("person erase bob --yes")
    blank = site.new_door()
    lab.cable.cut = True
    blank.run(f"backup restore {tmp_path / 'lab.vgb'} --yes", secret)
    assert not blank.admits("bob")
    lab.cable.cut = False
    blank.sync()
    assert (blank.store.door, blank.ids(), blank.admits("ann")) == ("lab", ["ann"], True)
    assert front.as_owner("log verify")["intact"]


def test_a_door_whose_key_is_mounted_late_rejoins_by_itself(front, lab):
    lab.stop()
    away = (lab.folder / "keys.json").rename(lab.folder / "away")
    lab.start()
    assert not lab.admits("ann")
    away.rename(lab.folder / "keys.json")
    lab.store.reopen()
    front.as_owner("person add cy Cy")
    until(lambda: lab.admits("cy"))


def test_a_missing_driver_is_named_with_its_remedy():
    check = """if True:
        import sys
        sys.modules["psycopg"] = None
        for module in ("sync", "office", "founding"):
            try:
                __import__(f"appliance.site.{module}")
            except Exception as error:
                print(error)
    """
    complaints = subprocess.check_output([sys.executable, "-c", check], text=True)
    assert complaints.count("pip install 'veingate[site]'") == 3


def test_a_single_door_imports_none_of_the_optional_libraries():
    check = (
        "import sys, appliance.daemon.services, appliance.admin.table as table; table.commands();"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert "appliance.site.membership" in loaded
    assert not {"psycopg", "paho", "osdp"} & set(loaded)
