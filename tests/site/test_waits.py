"""Nobody waits for the site for ever, or without being told."""

import pytest

from appliance.admin import context
from appliance.admin.dispatch import run
from appliance.errors import VeingateError
from appliance.site import pull, server, sync
from appliance.site.office import open_office
from appliance.site.server import connect, parse_login
from appliance.store.audit import Entry, Kind
from hw_sim.postgres import OWNER
from tests.site.doors import Script
from tests.site.waiting import until


def owner_login(site, url):
    return parse_login(url, site.server.password, site.server.certificate.read_bytes())


def test_a_door_and_an_admin_give_up_on_a_frozen_server(site, front, monkeypatch):
    with open_office(owner_login(site, front.url), "front", print) as office:
        monkeypatch.setattr(server, "MAX_SILENCE_S", 1)
        front.cable.allowance = 0
        front.membership.wake()
        with pytest.raises(VeingateError, match="has not answered"):
            office.admins()
    until(lambda: front.membership.problem)
    monkeypatch.undo()
    front.cable.allowance = float("inf")
    front.sync()


def test_the_server_drops_a_client_that_vanishes_with_the_writers_lock(site):
    with connect(owner_login(site, site.url)) as admin:
        limits = ("tcp_keepalives_idle", "tcp_user_timeout", "idle_in_transaction_session_timeout")
        shown = [admin.execute(f"SHOW {limit}").fetchone() for limit in limits]
    assert shown == [("10",), ("25000",), ("2min",)]


def test_an_admin_who_waits_for_anothers_change_is_told(site, front):
    with connect(owner_login(site, site.url)) as other:
        other.execute("SELECT site.begin_change()")
        terminal = Script([site.server.password])

        def say(text):
            terminal.said.append(text)
            other.rollback()

        terminal.say = say
        run(["--as", OWNER, "person", "add", "cy", "Cy"], front.context(terminal))
    assert terminal.said[0] == "Waiting for the site, 1 s..."
    assert front.admits("cy")


def test_a_change_that_waits_in_vain_is_refused_after_one_wait(site, front, monkeypatch):
    monkeypatch.setitem(server._FIXED_OPTIONS, "options", "-c lock_timeout=50ms")
    log = site.server.folder / "log"
    before = log.read_text().count("lock timeout")
    with connect(owner_login(site, site.url)) as other:
        other.execute("SELECT site.begin_change()")
        with pytest.raises(VeingateError, match="busy with another long change"):
            front.as_owner("person add cy Cy")
    assert log.read_text().count("lock timeout") == before + 1


def test_an_event_that_the_site_did_not_take_is_not_lost_in_silence(site, front):
    with (
        pytest.raises(VeingateError, match="did not take its event"),
        open_office(owner_login(site, site.url), "front", print) as office,
    ):
        office.store.audit.record(Entry(Kind.ADMIN, "export", actor="someone else"))


def test_joining_says_how_far_it_has_come(site, front, monkeypatch):
    door = site.new_door()
    door.store.audit.record(Entry(Kind.DOOR, "history"))
    terminal = Script([site.server.password, site.secret])
    fetch = pull._fetch_people

    def fetch_once_told(*arguments):
        until(lambda: "0 of 2 people fetched..." in terminal.said)
        return fetch(*arguments)

    monkeypatch.setattr(pull, "_fetch_people", fetch_once_told)
    monkeypatch.setattr(context, "PROGRESS_EVERY_S", 0)
    monkeypatch.setattr(sync, "PROGRESS_EVERY_S", 0.01)
    line = f"site join {door.url} --name lab --ca {site.server.certificate}"
    run(line.split(), door.context(terminal))
    assert "1 events sent..." in terminal.said
    assert door.ids() == ["ann", "bob"]
