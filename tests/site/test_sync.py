import shutil

import pytest

from appliance.access.rules import Factors
from appliance.admin.dispatch import run
from appliance.errors import VeingateError
from appliance.site import apply, pull, push
from appliance.site.errors import UnreachableError
from appliance.store.audit import Entry, Kind
from hw_sim.postgres import OWNER
from tests.site.doors import Script
from tests.site.waiting import until


def happen(door, count, detail="test"):
    with door.store.database.writing():
        for _ in range(count):
            door.store.audit.record(Entry(Kind.GRANTED, detail, score=7.31))


def test_a_change_is_pushed_to_doors_that_do_not_poll(site, front):
    lab = site.new_door(heartbeat_s=600).join("lab")
    assert lab.admits("ann")
    front.as_owner("person suspend ann")
    until(lambda: not lab.admits("ann"))
    lab.as_owner("person resume ann")
    until(lambda: front.admits("ann"))


def test_a_door_holds_only_those_whom_a_rule_lets_through_it(front, lab):
    front.enrol("bob", b"bob's")
    for line in ("group add chemists", "group join chemists bob", "rule remove default"):
        front.as_owner(line)
    lab.sync()
    assert (lab.ids(), lab.templates()) == ([], [])
    rule = front.as_owner("rule add chemists always --door lab")["rule"]
    lab.sync()
    assert (front.ids(), lab.ids(), lab.templates()) == ([], ["bob"], [("bob", b"bob's")])
    assert lab.admits("bob")

    # Someone who is here already must learn of a second group, to outlast the first.
    front.as_owner("rule add members always")
    lab.sync()
    front.as_owner(f"rule remove {rule}")
    lab.sync()
    assert lab.admits("bob")
    front.as_owner("group leave members bob")
    lab.sync()
    assert lab.ids() == ["ann"]


def test_swapped_cards_and_a_reused_id_arrive_together(front, lab, monkeypatch):
    monkeypatch.setattr(pull, "PEOPLE_AT_ONCE", 1)
    front.as_owner("person edit ann --card 1")
    front.as_owner("person add cy Cy --card 2")
    lab.sync()
    lab.cut_off()
    for line in (
        "person edit cy --card none",
        "person edit ann --card 2",
        "person edit cy --card 1",
        "person erase bob --yes",
        "person add BOB Another",
    ):
        front.as_owner(line)
    lab.reconnect()
    assert lab.store.people.where() == front.store.people.where()
    assert [person.card for person in lab.store.people.where()] == ["2", None, "1"]


def test_an_update_is_applied_whole_or_not_at_all(front, lab, monkeypatch):
    lab.cut_off()
    front.as_owner("person add cy Cy")
    front.as_owner("person erase bob --yes")
    front.enrol("cy", b"cy's")
    with monkeypatch.context() as patch:
        patch.setattr(apply, "_replace_hands", lambda *_: 1 / 0)
        lab.cable.cut = False
        until(lambda: "ZeroDivisionError" in lab.membership.problem)
        assert lab.ids() == ["ann", "bob"]
    lab.sync()
    assert (lab.ids(), lab.templates()) == (["ann", "cy"], [("cy", b"cy's")])


def test_events_arrive_exactly_once_though_every_answer_is_lost(site, front, lab, monkeypatch):
    send = push.EventFeed.push_some

    def lose_the_answer(feed):
        before = dict(feed._sent)
        if send(feed):
            feed._sent = before
            send(feed)
            raise UnreachableError("no answer")
        return False

    lab.cut_off()
    happen(lab, 2 * push.EVENTS_AT_ONCE + 1)
    monkeypatch.setattr(push.EventFeed, "push_some", lose_the_answer)
    lab.reconnect()
    counts = site.query("SELECT count(*), count(DISTINCT seq) FROM events WHERE detail = 'test'")
    assert counts == [(2001, 2001)]
    assert front.as_owner("log verify")["intact"]


def test_an_enrolment_made_offline_survives_and_reaches_the_other_doors(front, lab):
    front.as_owner("enrol code ann")
    lab.sync()
    lab.cut_off()
    lab.save_hand("ann", b"right")
    lab.save_hand("ann", b"left", side="L", pin="246813")
    front.as_owner("person edit ann --name Annie")
    lab.reconnect()
    front.sync()
    assert front.templates() == lab.templates() == [("ann", b"left"), ("ann", b"right")]
    ann = front.store.people.get("ann")
    assert front.store.pins.check(ann, "246813")
    assert [record["answer"] for record in front.store.enrolment.consents(ann)] == ["accepted"]
    assert lab.store.people.get("ann").name == "Annie"


def test_a_half_restored_server_costs_no_enrolment(site, front, lab):
    lab.as_owner("enrol code ann")
    with site.server.as_superuser(site.database) as server:
        server.execute("ALTER FUNCTION door.enrol RENAME TO not_yet")
        lab.save_hand("ann", b"ann's")
        lab.membership.catch_up()
        server.execute("ALTER FUNCTION door.not_yet RENAME TO enrol")
    lab.sync()
    front.sync()
    assert front.templates() == [("ann", b"ann's")]


def test_a_code_works_once_in_the_whole_site(front, lab):
    front.as_owner("enrol code ann")
    lab.sync()
    lab.cut_off()
    front.save_hand("ann", b"first")
    front.sync()
    lab.save_hand("ann", b"second")
    lab.reconnect()
    assert lab.templates() == [("ann", b"first")]
    assert "used elsewhere" in lab.run("log --kind fault")[-1]["detail"]


def test_a_visitors_uses_are_counted_across_doors(front, lab):
    visitor = front.as_owner("visitor add Vera --uses 2")["id"]
    lab.sync()
    for door in (lab, front):
        assert door.store.admit(visitor, Factors.PIN).allowed
        door.sync()
    lab.sync()
    assert not lab.store.admit(visitor, Factors.PIN).allowed


def test_a_withdrawal_holds_at_its_door_at_once_and_elsewhere_when_confirmed(front, lab):
    lab.enrol("ann", b"ann's")
    lab.store.enrolment.withdraw(lab.store.people.get("ann"))
    lab.sync()
    front.as_owner("person edit ann --name Annie")
    lab.sync()
    assert (lab.templates(), front.templates()) == ([], [("ann", b"ann's")])
    assert [door["withdrawals"] for door in front.run("site status")["doors"]] == [0, 1]
    assert front.as_owner("site withdrawals --confirm") == [
        {"id": "ann", "name": "Annie", "door": "lab"}
    ]
    assert front.templates() == []


def test_offline_only_a_local_suspension_works_and_it_wins(site, front, lab):
    lab.cut_off()
    for attempt in (lab.run, lab.as_owner):
        with pytest.raises(VeingateError, match=r"cannot reach the site|lost the site"):
            attempt("person add cy Cy")
    assert "at this door only" in lab.run("person suspend ann")["message"]
    with pytest.raises(VeingateError, match="cannot reach the site"):
        lab.as_owner("person suspend bob")
    assert not lab.admits("ann") and not lab.admits("bob")

    front.as_owner("person resume ann")
    lab.reconnect()
    assert front.admits("ann") and not lab.admits("ann")
    assert lab.run("site status")["suspended_here"] == ["ann", "bob"]
    lab.run("person resume ann")
    assert lab.admits("ann")


def test_at_the_console_a_suspension_asks_for_the_credential_once(site, front, lab):
    console = lab.context(Script([OWNER, site.server.password], interactive=True))
    run(["person", "suspend", "ann"], console)
    run(["person", "suspend", "bob"], console)
    front.sync()
    assert not front.admits("ann") and not front.admits("bob")
    assert lab.membership.suspended_here() == []


def test_status_shows_what_a_cut_off_door_is_missing(front, lab):
    def of_lab():
        return front.run("site status")["doors"][1]

    lab.enrol("bob", b"bob's")
    lab.cut_off()
    front.as_owner("person erase bob --yes")
    assert of_lab()["pending_erasures"] == 1
    with pytest.raises(VeingateError, match="cannot reach the site"):
        lab.run("site status")
    lab.reconnect()
    assert (of_lab()["pending_erasures"], of_lab()["backlog"]) == (0, 0)
    assert not any(b"Baker" in path.read_bytes() for path in lab.folder.glob("veingate.db*"))


@pytest.mark.parametrize("connected", [True, False], ids=["while connected", "while away"])
def test_a_restored_server_undoes_no_erasure_and_loses_no_event(site, front, lab, connected):
    front.enrol("bob", b"bob's")
    site.back_up()
    front.as_owner("person erase bob --yes")
    front.as_owner("person suspend ann")
    happen(lab, 3)
    lab.sync()
    front.stop()
    if not connected:
        lab.cut_off()
    site.restore()
    lab.reconnect()

    assert (lab.ids(), lab.templates(), lab.admits("ann")) == (["ann"], [], False)
    assert site.query("SELECT id FROM people") == [("ann",)]
    assert site.query("SELECT count(*) FROM hands") == [(0,)]
    assert site.query("SELECT count(*) FROM events WHERE detail = 'test'") == [(3,)]


def test_a_door_started_from_an_old_image_of_its_card_loses_no_new_event(
    site, front, lab, tmp_path
):
    lab.stop()
    image = shutil.copytree(lab.folder, tmp_path / "image")
    lab.start()
    happen(lab, 5, "before")
    lab.sync()
    lab.stop()
    lab.folder = image
    lab.start()
    lab.sync()
    happen(lab, 2, "after")
    lab.sync()
    assert site.query("SELECT count(*) FROM events WHERE detail IN ('before', 'after')") == [(7,)]
