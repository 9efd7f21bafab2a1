"""The door at work, through the running daemon and down to the relay pin."""

import time
from datetime import UTC, datetime, timedelta

import numpy as np
import psutil

from hw_sim.waiting import wait_until
from tests.door.bench import ADA, hand

UNLOCK_S = 2
SETTINGS = {"door": {"unlock_s": UNLOCK_S, "held_open_s": 1}}


def test_one_placement_is_one_pulse_which_ends_by_its_timeout(door):
    with door.pulses(1), door.at_kiosk() as screen:
        answers, green = screen.display["answers"], door.world.pin("green_led").rises
        door.stage.lay(hand())
        door.wait_for_relay(1)
        door.wait_for_relay(0)
        door.wait_for_event("granted", "hand")
        assert screen.wait_for(lambda display: display["hand_present"])["answers"] == answers + 1
        door.stage.lift()
    (on_ns, _), (off_ns, _) = door.world.edges("relay")[-2:]
    assert off_ns - on_ns >= 0.9 * UNLOCK_S * 1e9
    assert door.world.pin("green_led").rises == green + 1


def test_a_stranger_gets_the_red_led_and_no_pulse(door):
    red = door.world.pin("red_led").rises
    door.refuses(hand(person=2))
    door.wait_for_event("failed", "not recognised")
    wait_until(lambda: door.world.pin("red_led").rises > red, "the red LED")


def test_a_thing_that_is_no_hand_opens_nothing(door):
    door.refuses(np.random.default_rng(1).integers(0, 255, (480, 640), np.uint8))
    door.admits_ada()


def test_a_forced_door_that_stays_open_raises_both_alarms(door):
    def relocked_long_ago():
        edges = door.world.edges("relay")
        return not edges or time.monotonic_ns() - edges[-1][0] > 1.1e9

    wait_until(relocked_long_ago, "the grace after a release to end")
    with door.pulses(0):
        door.set_input("door_contact")
        door.wait_for_status(lambda status: status["alarms"] == ["forced", "held_open"])
        door.wait_for_blink("buzzer")
        door.set_input("door_contact", False)
    door.wait_for_event("alarm", "cleared: forced")


def test_fire_and_tamper_end_a_hold_open_and_never_energise_the_relay(door):
    for alarm in ("fire", "tamper"):
        with door.pulses(1):
            door.admin("hold-open", "1h")
            assert door.relay.level
            door.set_input(alarm)
            assert not door.relay.level
            door.wait_for_event("alarm", alarm)
            door.set_input(alarm, False)


def test_tamper_bars_hands_but_not_the_exit(door):
    door.set_input("tamper")
    with door.at_kiosk() as screen:
        screen.press("cancel")
        screen.wait_for(lambda display: display["view"]["screen"] == "out_of_service")
    door.refuses(hand())
    door.press_exit()
    door.set_input("tamper", False)
    door.wait_for_event("door", "exit button")


def test_a_hold_open_outlasts_the_door_shutting_but_not_its_end(door):
    with door.pulses(1):
        door.admin("hold-open", "1h")
        door.set_input("door_contact")
        door.set_input("door_contact", False)
        assert door.relay.level
        door.admin("hold-open", "1s")
        door.wait_for_event("door", "hold-open ended")
        assert not door.relay.level


def test_lockdown_survives_a_restart_and_spares_the_exit(door):
    door.admin("hold-open", "1h")
    with door.pulses(0):
        door.admin("lockdown", "on")
        assert not door.relay.level
        door.restart()
        assert door.admin("status")["lockdown"]
        door.refuses(hand())
        assert door.type_pin() == "denied"
    door.press_exit()
    door.admin("lockdown", "off")
    door.admits_ada()


def test_opening_hours_bar_both_the_hand_and_the_pin(door):
    in_three_days = f"{datetime.now(UTC) + timedelta(days=3):%a}"
    door.admin("group", "add", "cleaners")
    door.admin("rule", "add", "cleaners", in_three_days, "08:00-09:00")
    door.admin("group", "join", "cleaners", ADA)
    door.admin("group", "leave", "members", ADA)
    door.refuses(hand())
    with door.pulses(0):
        assert door.type_pin() == "denied"
    door.admin("group", "join", "members", ADA)
    with door.pulses(1):
        assert door.type_pin() == "granted"


def test_an_erased_hand_is_refused_and_can_be_enrolled_again(door):
    door.admin("person", "erase", ADA, "--yes")
    door.refuses(hand())
    door.add_ada()
    door.admits_ada()


def test_each_process_loads_only_what_it_needs(door):
    def libraries(name):
        return " ".join(mapping.path for mapping in door.process(name).memory_maps())

    assert "numpy" in libraries("scanner")
    assert "numpy" not in libraries("door") + libraries("services")
    assert "sqlite" not in libraries("door") + libraries("scanner")


def test_the_daemon_writes_no_image_and_listens_only_on_loopback(door):
    door.admits_ada()
    large = {path.name for path in door.state_dir.rglob("*") if path.lstat().st_size > 4096}
    database = {"veingate.db", "veingate.db-wal", "veingate.db-shm"}
    reserved = {"waiting-events", "waiting-events-failed", "revocations", "commits"}
    assert large <= {"board", *reserved, *database}
    assert door.process("scanner").io_counters().write_bytes < hand().size
    listeners = [
        connection.laddr.ip
        for process in door.rig.processes().values()
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert listeners == ["127.0.0.1"]
