"""The link between the door loop and the services, with one side misbehaving."""

import select
import socket
import time
from contextlib import closing

import pytest

from appliance.access.door_messages import DoorEvent, DoorStatus, Grant, Happening, Lockdown
from appliance.daemon import door_client
from appliance.daemon.door_client import DoorClient, DoorSilentError
from appliance.daemon.link import Link
from appliance.daemon.lockdown import LockdownMarker
from appliance.daemon.messages import Beat, Happened
from appliance.daemon.notify import Notifier
from appliance.daemon.outbox import EVENTS_KEPT, Outbox
from appliance.errors import VeingateError
from hw_sim.waiting import wait_until

STATUS = DoorStatus(False, False, None, {}, frozenset(), {})


@pytest.fixture
def links():
    door_end, services_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
    door_end.setblocking(False)
    with door_end:
        yield Link(door_end), Link(services_end)


def test_services_that_read_nothing_never_block_the_door_loop(links):
    door, services = links
    sent = sum(door.send(STATUS) for _ in range(10_000))
    assert 0 < sent < 10_000
    assert [services.receive() for _ in range(sent)] == [(STATUS, None)] * sent


def test_the_newest_events_wait_in_order_and_are_sent_again_to_new_services(links):
    door, services = links
    outbox = Outbox()
    for at_s in range(EVENTS_KEPT + 1):
        outbox.add(DoorEvent(Happening.EXIT, at_s))
    second, third = (Happened(n + 1, DoorEvent(Happening.EXIT, n)) for n in (1, 2))
    for before_flush in (outbox.start_over, outbox.start_over, lambda: outbox.logged(2)):
        before_flush()
        outbox.flush(door, STATUS)
    door.close()
    assert [services.receive()[0] for _ in range(5)] == [STATUS, second, STATUS, second, third]
    with pytest.raises(EOFError):
        services.receive()


def test_a_silent_door_loop_is_an_error_but_a_lockdown_is_kept(links, tmp_path, monkeypatch):
    monkeypatch.setattr(door_client, "ANSWER_TIMEOUT_S", 0.01)
    client = DoorClient(links[1], LockdownMarker(tmp_path, None))
    for request in (Grant("once", time.monotonic()), Lockdown(True)):
        with pytest.raises(DoorSilentError):
            client.ask(request)
    assert LockdownMarker(tmp_path, None).recall()


def test_stuck_services_stop_beating(links, tmp_path, monkeypatch):
    monkeypatch.setattr(door_client, "BEAT_PERIOD_S", 0.01)
    monkeypatch.setattr(door_client, "STUCK_S", 0.05)
    door, services = links
    client = DoorClient(services, LockdownMarker(tmp_path, None))

    def beats():
        return bool(select.select([door], [], [], 0.3)[0]) and door.receive()[0] == Beat()

    wait_until(beats, "a beat")
    client.note_progress()
    wait_until(lambda: not beats(), "the beats to stop", timeout_s=10)


def test_an_unreadable_folder_means_lockdown_and_an_unsaved_one_is_said(tmp_path):
    (not_a_folder := tmp_path / "file").touch()
    assert not LockdownMarker(tmp_path, None).recall()
    assert LockdownMarker(not_a_folder, None).recall()
    with pytest.raises(VeingateError, match="lockdown is on, but a restart may undo that"):
        LockdownMarker(not_a_folder, None).remember(True)


def test_notices_reach_a_socket_in_the_file_system(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
        closing(Notifier()) as notifier,
    ):
        systemd.bind("notify")
        notifier.send("READY=1", "WATCHDOG=1")
        assert systemd.recv(100) == b"READY=1\nWATCHDOG=1"
