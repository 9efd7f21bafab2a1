"""The self-test, and commissioning of the scanner."""

import time
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace

import click

from appliance.access.door_messages import DoorStatus, Grant, Input
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.pi_checks import check_pi
from appliance.admin.ports import Door
from appliance.admin.reply import Reply
from appliance.admin.store_checks import check_clock, check_storage
from appliance.admin.table import ANY_ADMIN, OWNER, Scope, command, yes_option
from appliance.errors import VeingateError
from appliance.scanner.messages import Check, Finding, LivenessState

RESULTS = {True: "ok", False: "FAILED", None: "not tried"}
POLL_S = 0.02
# Longer than the longest door.unlock_s.
RELOCK_WAIT_S = 32.0
INPUT_STATES = {
    Input.DOOR_CONTACT: ("shut", "open"),
    Input.EXIT_BUTTON: ("released", "pressed"),
    Input.TAMPER: ("quiet", "in alarm"),
    Input.FIRE: ("quiet", "in alarm"),
}
INPUT_REMEDY = "check its wiring, and its pin and 'normally' under [pins]"


@command("selftest", ANY_ADMIN, Scope.DEVICE, "selftest")
def selftest(context: Context) -> Reply:
    """Check the camera, rings, inputs, clock, storage, power and boot settings.

    Keep the scanner empty. Focus and the relay need a person, so they have their own commands.
    """
    context.front.say("Checking; a large database takes a while...")
    return _report(
        [
            *_scanner_findings(context),
            Finding("focus", None, "needs a printed page", "run 'selftest focus'"),
            Finding("relay", None, "opens the door", "run 'selftest relay'"),
            *_resting_inputs(context.appliance.door.status()),
            check_clock(context.device),
            check_storage(context.device),
            *check_pi(),
        ]
    )


@command("selftest focus", OWNER, Scope.DEVICE, "selftest focus")
def selftest_focus(context: Context) -> Reply:
    """Measure the focus on a printed page."""
    invitation = "Hold a laser-printed page of large text where the back of a hand would be."
    return _report(_examine(context, Check.FOCUS, invitation))


@command("selftest relay", OWNER, Scope.DEVICE, "selftest relay --yes", audited=True, talks=True)
@yes_option
def selftest_relay(context: Context, yes: bool) -> Reply:
    """Unlock the door once, and see that it locks again."""
    context.confirm("This unlocks the door.", yes)
    door = context.appliance.door
    if door.status().released:
        raise CommandError("the lock is already released; try again once it is locked")
    context.record()
    started_s = time.monotonic()
    if refusal := door.ask(Grant(uuid.uuid4().hex, started_s, by_admin=True)):
        return _report([Finding("relay", None, refusal, "clear that first")])
    context.front.say("The lock should be released now.")
    pulsed = _reaches(door, True, started_s + 2) and _reaches(
        door, False, started_s + RELOCK_WAIT_S
    )
    detail = f"driven for {time.monotonic() - started_s:.1f} s" if pulsed else "no whole pulse"
    findings = [Finding("relay", pulsed, detail, "end any hold-open, and see 'status'")]
    remedy = "check the lock's supply, the relay's wiring and the heartbeat gate"
    if context.front.interactive and not yes:
        answer = context.front.ask("Did the lock release, and then lock again? (yes/no) ")
        worked = answer.strip().lower() in ("y", "yes")
        findings.append(Finding("lock", worked, "as you saw it", remedy))
    else:
        findings.append(Finding("lock", None, "the Pi cannot sense it", "watch it during a pulse"))
    return _report(findings)


@command("selftest inputs", ANY_ADMIN, Scope.DEVICE, "selftest inputs --seconds 120")
@click.option(
    "--seconds", type=click.IntRange(1, 300), default=60, help="How long to wait for them all."
)
def selftest_inputs(context: Context, seconds: int) -> Reply:
    """Show the inputs live, until each has been seen both ways.

    They keep working meanwhile: the exit button unlocks, and alarms sound.
    """
    door, until_s = context.appliance.door, time.monotonic() + seconds
    last = dict(door.status().inputs)
    if not last:
        raise CommandError("no input is configured; set them under [pins]")
    context.front.say(f"Work each of these: {', '.join(map(_name, last))}.")
    changed: set[Input] = set()
    while changed != last.keys() and time.monotonic() < until_s:
        time.sleep(POLL_S)
        for which, active in door.status().inputs.items():
            if active != last[which]:
                context.front.say(f"{_name(which)}: {INPUT_STATES[which][active]}")
                last[which] = active
                changed.add(which)
    return _report(
        Finding(_name(which), True, "seen both ways")
        if which in changed
        else Finding(_name(which), False, f"stayed {INPUT_STATES[which][active]}", INPUT_REMEDY)
        for which, active in last.items()
    )


@command("commission hand", OWNER, Scope.DEVICE, "commission hand", audited=True, talks=True)
def commission_hand(context: Context) -> Reply:
    """Measure a real hand for the liveness limits; it opens nothing.

    Repeat it with several people, then run 'commission print'. The flattest hand counts.
    """
    findings = _examine(context, Check.LIVE_HAND, "Place a real hand on the scanner.")
    return _report(findings, "Repeat it with other hands, then run 'commission print'.")


@command("commission print", OWNER, Scope.DEVICE, "commission print", audited=True, talks=True)
def commission_print(context: Context) -> Reply:
    """See a print refused, and set the liveness limits between it and the hands."""
    invitation = "Place a life-size laser print of a hand's veins on the scanner."
    findings = _examine(context, Check.PRINT, invitation)
    context.record(findings[0].detail)
    return _report(findings, "Liveness is commissioned.")


def _examine(context: Context, check: Check, invitation: str) -> tuple[Finding, ...]:
    return context.appliance.scanner.examine(check, lambda: context.front.say(invitation))


def _scanner_findings(context: Context) -> Iterator[Finding]:
    scanner = context.appliance.scanner
    try:
        yield from scanner.examine(Check.OPTICS)
    except VeingateError as error:
        yield Finding("camera", False, str(error), "switch off and reseat the camera cable")
    if health := scanner.health():
        if health.liveness is LivenessState.OFF:
            yield Finding("liveness", None, "off: a print gets in", "set scanner.liveness = true")
        else:
            passed = health.liveness is LivenessState.COMMISSIONED
            remedy = "run 'commission hand', then 'commission print'"
            yield Finding("liveness", passed, health.liveness, remedy)


def _resting_inputs(status: DoorStatus) -> Iterator[Finding]:
    if not status.inputs:
        yield Finding("inputs", None, "none is configured", "set them under [pins]")
    for which, active in status.inputs.items():
        fault = status.faults.get(which)
        detail = fault or INPUT_STATES[which][active]
        remedy = f"if that is not so, {INPUT_REMEDY}"
        yield Finding(_name(which), not (fault or active), detail, remedy)


def _reaches(door: Door, released: bool, until_s: float) -> bool:
    while door.status().released != released:
        if time.monotonic() > until_s:
            return False
        time.sleep(POLL_S)
    return True


def _name(which: Input) -> str:
    return which.replace("_", " ")


def _report(findings: Iterable[Finding], next_step: str = "") -> Reply:
    shown = [replace(each, remedy="") if each.passed else each for each in findings]
    rows = [
        {
            "check": each.name,
            "result": RESULTS[each.passed],
            "detail": f"{each.detail}; {each.remedy}" if each.remedy else each.detail,
        }
        for each in shown
    ]
    failed = ", ".join(each.name for each in shown if each.passed is False)
    text, failure = ("", f"failed: {failed}") if failed else (next_step, None)
    data = [asdict(each) for each in shown]
    return Reply(data, text, rows, ("check", "result", "detail"), failure=failure)
