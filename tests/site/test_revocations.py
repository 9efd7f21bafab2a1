"""What was taken away at a site stays away, through partitions and restores."""

import time

import pytest

from appliance.site.credential import site_cipher
from appliance.site.office import open_office
from appliance.site.server import parse_login
from appliance.store.enrolment import Consent
from appliance.store.hands import template_context
from tests.admin.disks import harm
from tests.site.waiting import until

PIN = "246813"


def has_pin(door, who):
    return door.store.pins.check(door.store.people.get(who), PIN)


def answers(door, who):
    return [record["answer"] for record in door.run(f"person show {who}")["consents"]]


def test_a_late_enrolment_undoes_no_withdrawal_and_brings_back_no_pin(front, lab):
    for who in ("ann", "bob"):
        lab.as_owner(f"enrol code {who}")
    lab.cut_off()
    lab.save_hand("ann", b"ann's", pin=PIN)
    lab.save_hand("bob", b"bob's", pin=PIN)
    front.as_owner("person pin ann --clear")
    front.as_owner("person withdraw bob --yes")
    lab.reconnect()
    front.sync()
    for door in (front, lab):
        assert door.templates() == [("ann", b"ann's")]
        assert (has_pin(door, "ann"), has_pin(door, "bob")) == (False, True)
        assert answers(door, "bob") == ["withdrawn"]
    assert len(lab.run("log --kind fault")) == 2


def test_a_person_who_withdrew_at_a_kiosk_can_enrol_again_or_decline(front, lab):
    lab.enrol("ann", b"first")
    lab.store.enrolment.withdraw(lab.store.people.get("ann"))
    lab.sync()
    front.enrol("ann", b"second")
    lab.sync()
    assert lab.templates() == [("ann", b"second")]
    assert answers(lab, "ann") == ["accepted", "withdrawn", "accepted"]

    lab.as_owner("enrol code ann")
    lab.store.enrolment.save(lab.store.people.get("ann"), Consent.DECLINED, "1", pin=PIN)
    lab.sync()
    front.sync()
    assert (front.templates(), has_pin(front, "ann")) == ([], True)
    assert answers(front, "ann")[3:] == ["declined"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("person erase ann --yes", "ann"),
        ("person expire ann", "ann:last-day"),
        ("group leave crew ann", "ann"),
        ("group remove crew --yes", "crew"),
    ],
)
def test_a_cut_off_door_takes_access_away_there_until_that_is_undone(front, lab, line, name):
    for setup in ("group add crew", "rule add crew always", "person edit ann --group crew"):
        lab.as_owner(setup)
    lab.cut_off()
    assert "at this door only" in lab.run(line)["message"]
    front.as_owner("person edit ann --name Annie")
    assert not lab.admits("ann")
    lab.reconnect()
    assert (front.admits("ann"), lab.admits("ann")) == (True, False)
    assert front.run("site status")["doors"][1]["revocations"] == 1

    # The door no longer knows an erased person's ID.
    lab.run(f"revocation undo {lab.run('revocation list')[-1]['key'] if 'erase' in line else name}")
    assert lab.admits("ann")


def test_an_owner_makes_one_doors_revocations_hold_everywhere(front, lab):
    lab.cut_off()
    lab.run("person expire ann")
    lab.run("person erase bob --yes")
    lab.reconnect()
    assert len(front.as_owner("site revocations --confirm")) == 2
    assert (front.ids(), front.admits("ann")) == (["ann"], False)
    front.as_owner("person edit ann --until none")
    lab.sync()
    assert lab.admits("ann")


def test_a_restored_server_learns_every_revocation_again_and_the_door_says_so(site, front, lab):
    front.enrol("ann", b"ann's")
    site.back_up()
    for line in ("person withdraw ann --yes", "person expire bob", "site revoke lab --yes"):
        front.as_owner(line)
    front.cut_off()
    site.restore()
    role = lab.membership.credential.login.user
    with site.server.as_superuser() as server:
        server.execute(f"ALTER ROLE {role} LOGIN")
    front.reconnect()

    newcomer = site.new_door().join("shed")
    for door in (front, newcomer):
        assert (door.templates(), door.admits("bob")) == ([], False)
    assert site.query(f"SELECT rolcanlogin FROM pg_roles WHERE rolname = '{role}'") == [(False,)]
    assert "was restored" in front.store.faults()[0]
    front.run("fault clear")
    front.as_owner("person edit bob --until none")
    assert front.store.faults() == [] and front.admits("bob")


def test_moving_the_server_loses_nothing_and_is_no_fault(site, front):
    front.sync()
    front.cut_off()
    site.back_up()
    site.restore()
    front.reconnect()
    assert front.store.faults() == []


def test_a_revoked_door_learns_it_admits_nobody_and_can_join_again(front, lab):
    front.as_owner("site revoke lab --yes")
    until(lambda: not lab.admits("ann"))
    lab.cable.cut = True
    lab.stop()
    lab.start()
    assert not lab.admits("ann") and "has revoked this door" in lab.membership.faults()["site"]
    lab.cable.cut = False
    lab.run("site leave --force --erase --yes")
    assert lab.join("lab").admits("ann")


def test_a_door_whose_password_is_refused_shows_a_fault(site, lab):
    lab.cut_off()
    assert lab.membership.faults() == {}
    with site.server.as_superuser() as server:
        server.execute(f"ALTER ROLE {lab.membership.credential.login.user} PASSWORD 'other'")
    lab.cable.cut = False
    until(lambda: "authentication failed" in lab.membership.faults().get("site", ""))


@pytest.mark.parametrize("how", ["", "lose the database"])
def test_a_backup_from_the_sites_time_gives_a_working_single_door(lab, how):
    lab.run("person suspend bob")
    secret = lab.run("backup now")["recovery_secret"]
    lab.run("site leave --yes")
    lab.stop()
    harm(lab.folder, how)
    lab.start()
    lab.run("backup restore --yes", secret)
    assert lab.membership.credential is None
    assert (lab.admits("ann"), lab.admits("bob")) == (True, False)
    lab.run("person resume bob")
    assert lab.admits("bob")


def test_what_a_door_removed_before_joining_does_not_touch_the_sites_rules(site, front):
    door = site.new_door()
    door.run("rule remove default")
    assert door.join("lab").admits("ann")


def test_a_door_that_cannot_write_still_hears_of_revocations(front, lab):
    database = lab.store.database
    database.begin_each_write_with(lambda db: db.exec_driver_sql("INSERT INTO nowhere VALUES (1)"))
    front.as_owner("person expire ann")
    until(lambda: not lab.admits("ann"))
    assert lab.admits("bob")


def test_a_rewritten_template_reaches_the_doors(site, front, lab):
    lab.enrol("ann", b"first edition")
    with site.server.as_superuser(site.database) as server:
        (keys,) = server.execute("SELECT key, person_key FROM hands")
        sealed = site_cipher(site.secret).seal(b"second edition", template_context(*keys))
        server.execute("UPDATE hands SET template = %s, edition = 2", [sealed])
    lab.sync()
    assert lab.templates() == [("ann", b"second edition")]


def test_tidy_ages_nothing_by_a_server_clock_that_no_door_shares(site, front):
    login = parse_login(f"{site.url}?sslmode=require", site.server.password, None)
    with open_office(login, "front", print) as office:
        office.store.clock.offset_s += 45 * 365 * 86_400
        assert time.time() - 600 < office.witnessed_time_s() <= time.time()
