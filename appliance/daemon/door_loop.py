"""The daemon's main process: the relay, the door's inputs, and watch over the other two.

Nothing here waits on the camera, the disk, a serial port or the network.
"""

import logging
import select
import signal
import socket
import time
from contextlib import ExitStack, closing
from threading import Event

from appliance.access import door
from appliance.access.door_messages import Cue, DoorEvent, DoorStatus, Grant, Refusal, fault_changes
from appliance.access.door_signals import Indicator, Signals
from appliance.daemon.door_pins import DoorPins
from appliance.daemon.journal import print_event
from appliance.daemon.link import Link
from appliance.daemon.lockdown import LockdownMarker
from appliance.daemon.messages import Ask, Busy, Logged, Reply, ScannerStarted, Serving, Trouble
from appliance.daemon.notify import SERVING, Notifier
from appliance.daemon.outbox import Outbox
from appliance.daemon.runtime import runtime_folder
from appliance.daemon.safe_state import drive_low
from appliance.daemon.supervisor import Role, Supervisor
from appliance.scanner.messages import OVERDUE_S, START_OVERDUE_S
from appliance.settings.file import Settings

TURN_S = 0.021  # Two turns outlast the default debounce.
WATCHDOG_PERIOD_S = 0.5
# systemd gives up on a unit that never says it is ready, and the exit button must outlast that.
READY_REGARDLESS_S = 10.0
SCANNER = Role("scanner", "appliance.daemon.scanner_main", START_OVERDUE_S, OVERDUE_S)
SERVICES = Role("services", "appliance.daemon.services_main", start_overdue_s=120, overdue_s=10)

log = logging.getLogger(__name__)


def run_door(settings: Settings) -> None:
    """Run until SIGTERM or SIGINT. However it ends, the relay drops before anything is awaited."""
    stopping = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with ExitStack() as processes, ExitStack() as pins:
        loop = DoorLoop(settings, DoorPins(settings, pins, time.monotonic()), processes)
        while not stopping.is_set():
            loop.turn(loop.wait())


class DoorLoop:
    def __init__(self, settings: Settings, pins: DoorPins, cleanup: ExitStack) -> None:
        now_s = time.monotonic()
        self._settings = settings
        self._timings = settings.door
        if settings.osdp.port:  # The panel releases the lock unseen, and raises that alarm itself.
            self._timings = settings.door.model_copy(update={"forced_alarm": False})
        self._pins = pins
        self._notifier = cleanup.enter_context(closing(Notifier()))
        self._outbox = Outbox()
        self._scanner = Supervisor(SCANNER, settings, self._connect_scanner, self._darken_rings)
        self._services = Supervisor(
            SERVICES, settings, lambda _: self._outbox.start_over(), self._forget_services
        )
        cleanup.callback(self._stop_children)
        self._indicator = Indicator()
        self._faults: dict[str, str] = {}
        self._serving = False
        self._started_at_s = self._notify_at_s = now_s
        active = frozenset(which for which, on in pins.read(now_s).items() if on)
        locked_down = LockdownMarker(settings.state_dir, runtime_folder()).recall()
        self._commit(door.start(active, locked_down, now_s))
        self._darken_rings()

    def turn(self, readable: list[Link]) -> None:
        now_s = time.monotonic()
        inputs = self._pins.read(now_s)
        if not self._state.at_rest:
            self._step(door.Tick(), now_s)
        for which, active in inputs.items():
            if active != (which in self._state.active):
                self._step(door.InputChanged(which, active), now_s)
        self._scanner.tend(readable, now_s)
        messages = self._services.tend(readable, now_s)
        now_s = time.monotonic()  # A request just read may be younger than this turn.
        replies = [reply for message in messages if (reply := self._obey(message, now_s))]
        self._note_faults(now_s)
        state = self._state
        shown = self._indicator.signals(state, bool(self._faults), now_s)
        self._pins.drive(state.released, shown, now_s)
        if link := self._services.link:
            status = DoorStatus(
                state.released,
                state.lockdown,
                state.hold_until_s,
                inputs,
                state.alarms,
                self._faults,
            )
            self._outbox.flush(link, status)
            for reply in replies:
                link.send(reply)
        self._notify(now_s)

    def wait(self) -> list[Link]:
        """Until the next turn is due or a child speaks."""
        links = [link for link in (self._scanner.link, self._services.link) if link]
        return select.select(links, [], [], TURN_S)[0]

    def _obey(self, message: object, now_s: float) -> Reply | None:
        match message:
            case Ask(number, request):
                refusal = self._step(request, now_s)
                if isinstance(request, Grant) and refusal is None:
                    self._indicator.cue(Cue.ACCEPTED, now_s)
                return Reply(number, refusal)
            case Cue():
                self._indicator.cue(message, now_s)
            case Signals():
                self._indicator.from_panel = message
            case Busy(on):
                self._indicator.busy = on
            case Trouble(present):
                self._indicator.troubled = present
            case Logged(number):
                self._outbox.logged(number)
            case Serving():
                self._serving, self._notify_at_s = True, now_s
        return None

    def _step(self, stimulus: door.Stimulus, now_s: float) -> Refusal | None:
        return self._commit(door.step(self._state, stimulus, now_s, self._timings))

    def _commit(self, transition: door.Transition) -> Refusal | None:
        self._state = transition.state
        for event in transition.events:
            self._report(event)
        return transition.refusal

    def _report(self, event: DoorEvent) -> None:
        self._outbox.add(event)
        print_event(event)

    def _note_faults(self, now_s: float) -> None:
        found = self._pins.faults(now_s)
        found |= {SCANNER.name: self._scanner.fault, SERVICES.name: self._services.fault}
        faults = {source: text for source, text in found.items() if text}
        for event in fault_changes(self._faults, faults, now_s):
            self._report(event)
        self._faults = faults

    def _notify(self, now_s: float) -> None:
        if now_s < self._notify_at_s:
            return
        self._notify_at_s = now_s + WATCHDOG_PERIOD_S
        status = SERVING if self._serving else self._services.fault or "Starting"
        ready = self._serving or now_s - self._started_at_s > READY_REGARDLESS_S
        self._notifier.send("WATCHDOG=1", f"STATUS={status}", *["READY=1"] * ready)

    def _connect_scanner(self, link: Link) -> None:
        """Join the two children directly, so that templates never pass through this loop."""
        scanner_end, services_end = socket.socketpair()
        with scanner_end:
            link.send(ScannerStarted(), scanner_end.fileno())
        self._outbox.offer_scanner(services_end)

    def _darken_rings(self) -> None:
        """Without `strict_gpiod` a dead scanner's ring would stay lit."""
        for error in drive_low([self._settings.pins.left_ring, self._settings.pins.right_ring]):
            log.error("%s", error)

    def _forget_services(self) -> None:
        self._serving, self._indicator, self._notify_at_s = False, Indicator(), 0.0

    def _stop_children(self) -> None:
        self._notifier.send("STOPPING=1")
        self._outbox.offer_scanner(None)
        self._services.stop()
        self._scanner.stop()
