"""Each fault of the hardware: shown, logged, safe at the relay, and over when it passes."""

import time
from contextlib import closing

import pytest

from appliance.admin.client import converse
from appliance.admin.errors import CommandError
from appliance.admin.local import LocalFront
from hw_sim.board import Fault
from hw_sim.console import Console
from hw_sim.soak.watch import PinWatch
from hw_sim.waiting import wait_until
from hw_sim.world import Wire
from tests.door.bench import ADA, hand

SETTINGS = {"pins": {"exit_button": {"pin": 6, "normally": "closed"}}}


def test_with_the_camera_hung_the_pin_works_and_no_ring_stays_lit(door):
    with PinWatch(door.world, "left_ring", "right_ring") as watch:
        door.set_fault(Fault.CAMERA_HUNG)
        door.wait_for_event("fault", "camera")
        door.wait_for_blink("amber_led")
        with door.pulses(1):
            assert door.type_pin() == "granted"
        door.set_fault(Fault.CAMERA_HUNG, False)
        door.wait_for_event("fault", "cleared")
        door.admits_ada()
    assert 0 < max(watch.longest_s.values()) < 3


def test_a_bouncing_input_is_reported_and_a_firm_press_still_works(door):
    door.world.set_wire("exit_button", Wire.BOUNCING)
    door.wait_for_fault("exit button input chatters")
    findings, _ = converse(door.state_dir, ["selftest"], LocalFront(), as_json=True)
    assert "exit button input chatters" in findings
    door.admits_ada()
    door.world.set_wire("exit_button", Wire.SOUND)
    with door.pulses(1):
        door.press_exit()
    door.wait_for_event("fault", "chatters")
    door.wait_for_event("fault", "cleared: exit button")


@pytest.mark.parametrize("name", ["tamper", "fire"])
def test_a_cut_wire_raises_its_alarm(door, name):
    with door.pulses(0):
        door.world.set_wire(name, Wire.CUT)
        door.wait_for_event("alarm", name)
        door.world.set_wire(name, Wire.SOUND)
        door.wait_for_event("alarm", f"cleared: {name}")


def test_a_cut_exit_wire_gives_one_pulse_and_no_more(door):
    with door.pulses(1):
        door.world.set_wire("exit_button", Wire.CUT)
        door.wait_for_relay(1)
        door.pass_through()
        assert door.admin("status")["inputs"]["exit_button"]
    door.admits_ada()


def test_an_unplugged_console_returns_logged_out(door):
    with closing(Console(door.state_dir)) as console:
        console.claim(door.admin("setup-secret")["secret"])
        door.set_fault(Fault.SERIAL_UNPLUGGED)
        door.wait_for_fault("serial console")
        door.admits_ada()
        door.set_fault(Fault.SERIAL_UNPLUGGED, False)
        door.wait_for_event("fault", "serial console: back")
        assert "Login" in console.type("", until="Login: ")
        console.log_in()
        with door.pulses(1):
            assert console.run("unlock") == "Unlocked."


@pytest.mark.parametrize("fault", [Fault.DISK_FULL, Fault.DISK_READ_ONLY])
def test_on_a_failing_disk_hands_get_in_and_pins_do_not(door, fault):
    door.set_fault(fault)
    door.admits_ada()
    door.wait_for_fault("full or read-only")
    with door.pulses(1):
        assert door.type_pin() == "denied"
        door.press_exit()
    door.set_fault(fault, False)
    door.wait_for_status(lambda status: not (status["faults"] or status["buffered_events"]))
    assert "buffered" in door.wait_for_event("granted", "hand")["flags"]
    assert door.admin("log", "verify")["intact"]
    assert door.type_pin() == "granted"


def test_a_restart_on_a_full_disk_still_lets_hands_in(door):
    door.set_fault(Fault.DISK_FULL)
    with door.pulses(1):
        door.restart("services")
        door.stage.lay(hand())
        door.wait_for_relay(1)
        door.stage.lift()
    door.set_fault(Fault.DISK_FULL, False)
    door.wait_for_event("granted", "hand")
    door.admits_ada()


@pytest.mark.parametrize("offset_s", [-time.time(), 3600], ids=["to 1970", "an hour on"])
def test_a_clock_jump_stretches_no_pulse_and_bars_only_rights_that_need_the_time(door, offset_s):
    door.admin("hold-open", "1s")
    door.world.clock_offset_s = offset_s
    door.wait_for_relay(0)
    door.wait_for_fault("clock")
    door.admits_ada()
    door.admin("person", "edit", ADA, "--until", "2100-01-01")
    door.refuses(hand())
    assert "clock-untrusted" in door.wait_for_event("denied", "")["flags"]
    door.world.clock_offset_s = 0
    door.admits_ada()
    door.admin("person", "edit", ADA, "--until", "none")


def test_a_clock_lost_in_a_power_cut_is_doubted_until_the_network_sets_it(door):
    door.admin("person", "edit", ADA, "--until", "2100-01-01")
    door.set_fault(Fault.NO_NETWORK_TIME)
    (door.state_dir / "clock.json").unlink()
    door.restart("services")
    door.wait_for_fault("clock")
    door.refuses(hand())
    door.set_fault(Fault.NO_NETWORK_TIME, False)
    door.admits_ada()


def test_a_corrupt_database_keeps_the_door_locked_until_an_admin_restores_it(door):
    secret = door.admin("backup", "secret", "--yes")["recovery_secret"]
    door.admin("backup", "now")
    services, database = door.process("services"), door.state_dir / "veingate.db"
    services.suspend()
    for file in door.state_dir.glob("veingate.db*"):
        file.write_bytes(b"\xff" * 8192)
    services.kill()
    door.wait_for_restart("services", services)
    door.wait_for_fault("backup restore")
    door.refuses(hand())
    with door.pulses(1):
        assert door.type_pin() == "denied"
        door.press_exit()
    assert database.read_bytes() == b"\xff" * 8192
    door.admin("backup", "restore", "--yes", answers=[secret])
    door.admits_ada()


@pytest.mark.parametrize("fault", [Fault.DISK_FULL, Fault.DISK_READ_ONLY])
def test_on_a_failing_disk_a_suspension_holds_through_a_restart(door, fault):
    door.set_fault(fault)
    door.admin("person", "suspend", ADA)
    door.refuses(hand())
    door.restart()
    assert door.admin("why", ADA)["reason"] == "suspended"
    door.set_fault(fault, False)
    door.wait_for_status(lambda status: not status["faults"])
    door.admin("person", "resume", ADA)
    door.admits_ada()


def test_on_a_read_only_disk_a_lockdown_holds_through_a_restart_and_is_saved_later(door):
    door.set_fault(Fault.DISK_READ_ONLY)
    with pytest.raises(CommandError, match="lockdown is on, but a reboot may undo that"):
        door.admin("lockdown", "on")
    door.restart()
    assert door.admin("status")["lockdown"]
    door.set_fault(Fault.DISK_READ_ONLY, False)
    wait_until((door.state_dir / "lockdown").exists, "the marker")
    door.admin("lockdown", "off")


def test_a_disk_that_is_read_only_at_boot_means_lockdown(door):
    door.set_fault(Fault.DISK_READ_ONLY)
    door.world.boot()
    door.restart()
    assert door.admin("status")["lockdown"]
    door.set_fault(Fault.DISK_READ_ONLY, False)
    door.admin("lockdown", "off")
