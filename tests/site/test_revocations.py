"""What was taken away at a site stays away, through partitions and restores."""

import time

import pytest

from appliance.errors import VeingateError
from appliance.site.credential import site_cipher
from appliance.site.office import open_office
from appliance.site.server import parse_login
from appliance.store.enrolment import Consent
from appliance.store.hands import template_context
from tests.admin.disks import harm
from tests.site.doors import Site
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


def test_a_door_that_was_reset_is_in_its_site_again_after_a_restore(front, lab):
    secret = lab.run("backup now")["recovery_secret"]
    lab.stop()
    harm(lab.folder, "lose the keys")
    lab.start()
    lab.run("store reset --yes")
    front.as_owner("person erase ann --yes")
    with pytest.raises(VeingateError, match="gives nothing back"):
        lab.run("backup restore --give-back ann --yes", secret)
    lab.run("backup restore --yes", secret)
    lab.sync()
    assert lab.ids() == ["bob"]


def test_one_sites_revocations_do_not_follow_a_door_to_another(site, front, lab, tmp_path):
    lab.as_owner("rule remove default")
    lab.run("site leave --erase --yes")
    other = Site(site.server, tmp_path / "other", site.cleanup)
    founder = other.new_door()
    founder.run("person add cy Cy")
    founder.init("front")
    lab.site, lab.url = other, other.url
    assert lab.join("lab").admits("cy") and lab.store.faults() == []


def test_a_rejoining_door_keeps_what_it_gave_back_and_names_what_it_took(site, front, lab):
    lab.run("person suspend ann")
    lab.run("site leave --yes")
    lab.run("person resume ann")
    lab.run("person expire bob")
    line = f"site join {lab.url} --ca {site.server.certificate}"
    assert (
        "in force: bob (last-day)." in lab.run(line, site.server.password, site.secret)["message"]
    )
    lab.sync()
    assert (lab.admits("ann"), lab.admits("bob")) == (True, False)
    assert [row["id"] for row in front.as_owner("site revocations")] == ["bob"]


def test_a_revoked_doors_requests_are_confirmed_only_by_name_and_can_be_dismissed(site, front, lab):
    lab.cut_off()
    lab.run("person erase ann --yes")
    lab.reconnect()
    with pytest.raises(VeingateError, match="no member"):
        front.as_owner("site revocations --door lab --dismiss")
    front.as_owner("site revoke lab --yes")
    assert front.as_owner("site revocations --confirm") == []
    assert front.as_owner("site revocations --door lab --dismiss")["dismissed"] == 1
    assert site.new_door().join("lab").admits("ann")


def test_a_new_card_works_at_a_door_that_had_cleared_the_old_one(front, lab):
    lab.as_owner("person edit ann --card 1")
    lab.cut_off()
    lab.run("person edit ann --card none")
    front.as_owner("person edit ann --card none")
    lab.reconnect()
    lab.as_owner("person edit ann --card 2")
    assert lab.store.people.get("ann").card == "2"


def test_a_hand_replaced_at_a_cut_off_door_stays_replaced_after_it_leaves(lab):
    lab.enrol("ann", b"old")
    secret = lab.run("backup now")["recovery_secret"]
    lab.as_owner("enrol code ann")
    lab.cut_off()
    lab.save_hand("ann", b"new")
    lab.run("site leave --force --yes")
    lab.run("backup restore --yes", secret)
    assert lab.templates() == [("ann", b"new")]


def test_a_door_that_lost_its_database_still_notices_a_restored_server(site, front):
    site.back_up()
    front.as_owner("person add cy Cy")
    secret = front.run("backup now")["recovery_secret"]
    front.stop()
    site.restore()
    harm(front.folder, "lose the database")
    front.start()
    front.run("backup restore --yes", secret)
    front.sync()
    assert "cy" not in front.ids() and "was restored" in front.store.faults()[0]
