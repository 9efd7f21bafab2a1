"""Reader mode: tell an access panel whose hand it is, as that person's card number."""

import logging
import queue
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from appliance.access.cards import CardError
from appliance.settings.osdp import OsdpSettings
from appliance.site.card_formats import FORMATS
from appliance.site.extras import needs_extra
from appliance.site.osdp_key import read_key, save_key
from appliance.site.ports import ReaderSignals

with needs_extra("osdp"):
    import osdp

    from appliance.site.osdp_line import Line
    from appliance.site.osdp_signals import PanelSignals

log = logging.getLogger(__name__)

FETCH_S = 1.0
"""A read that the panel has not polled for by then is dropped."""
ACKNOWLEDGE_S = 2.0
"""Leaves a panel time to ask once more for a frame that noise damaged."""

REFRESH_S = 0.01
REOPEN_S = 1.0

_CAPABILITIES = [
    (osdp.Capability.CardDataFormat, 1, 0),
    # Level 4: timed commands on an LED of three colours.
    (osdp.Capability.LEDControl, 4, 1),
    (osdp.Capability.AudibleControl, 2, 1),
]


@dataclass
class _Read:
    event: osdp.events.CardRead
    made_s: float = field(default_factory=time.monotonic)
    frame: bytes | None = None
    """The reply that carried it, once it has been on the wire."""
    outcome: queue.SimpleQueue[bool] = field(default_factory=queue.SimpleQueue)

    def is_overdue(self) -> bool:
        return time.monotonic() - self.made_s > (ACKNOWLEDGE_S if self.frame else FETCH_S)


class Reader:
    """One thread, `serve`, owns the line and the library."""

    def __init__(self, settings: OsdpSettings, signals: ReaderSignals) -> None:
        self._settings = settings
        self._signals = signals
        self._key = read_key(settings.key_file)
        self._reads: queue.SimpleQueue[_Read] = queue.SimpleQueue()
        self._read: _Read | None = None
        self._panel = PanelSignals()
        self._levels: tuple[tuple[bool, bool], bool] | None = None
        self.tampered = False
        """Set by the door; the panel is told."""
        self.secure = False
        """Whether a secure session with the panel is up."""

    def send_card(self, card: str | None) -> bool:
        """Whether the panel acknowledged the card. If not, it will never be sent later."""
        try:
            if card is None:
                raise CardError("the person has no card number")
            layout = FORMATS[self._settings.card_format]
            data = layout.encode(card, self._settings.facility)
        except CardError as error:
            log.warning("nothing sent to the panel: %s", error)
            return False
        if not self.secure:
            return False
        kind = osdp.CardFormat.Wiegand if layout.parity else osdp.CardFormat.Unspecified
        event = osdp.events.CardRead(format=kind, data=data, bits=layout.bits)
        read = _Read(event)
        self._reads.put(read)
        try:
            return read.outcome.get(timeout=ACKNOWLEDGE_S + 10 * REFRESH_S)
        except queue.Empty:
            return False

    def serve(self, stop: threading.Event) -> None:
        complaint = ""
        while not stop.is_set():
            try:
                line = Line(self._settings.port, self._settings.baud)
                with closing(line), self._device_on(line) as device:
                    complaint = ""
                    self._run_session(line, device, stop)
            # pyserial lets the second through if the adapter goes while it is being opened.
            except (OSError, termios.error) as error:
                if str(error) != complaint:
                    complaint = str(error)
                    log.error("the OSDP port %s failed: %s", self._settings.port, error)
                self._set_secure(False)
                stop.wait(REOPEN_S)
            self._set_secure(False)
            self._settle(delivered=False)

    def _run_session(
        self, line: Line, device: osdp.PeripheralDevice, stop: threading.Event
    ) -> None:
        """Answer the panel until the session has to be abandoned."""
        told_tampered = False
        # The library's own thread is not started: a deadline must be checked before each reply.
        while not stop.wait(REFRESH_S):
            if self._read is None and not self._reads.empty():
                self._read = self._reads.get()
                device.submit_event(self._read.event)
            if self._read and self._read.is_overdue():
                if self._read.frame:
                    # The library repeats its last reply whenever the panel asks again, however
                    # late. Only a new session forgets that reply.
                    return
                device.flush_events()
                told_tampered = False
                self._settle(delivered=False)
            device.ctx.refresh()
            if line.fault:
                raise line.fault
            while device.get_command(timeout=-1):
                pass  # Already handled, but the library also queues each one for ever.
            self._set_secure(device.is_sc_active())
            if self._read and self._read.frame not in (None, line.last_frame):
                # A panel moves on to its next command only when it has the last reply.
                self._settle(delivered=self.secure)
            if self.secure and told_tampered != self.tampered:
                told_tampered = self.tampered
                device.submit_event(osdp.events.Status(**self._local_status()))
            self._drive_signals()

    @contextmanager
    def _device_on(self, line: Line) -> Iterator[osdp.PeripheralDevice]:
        def note_sent(event: osdp.events.Event, status: osdp.CompletionStatus) -> None:
            is_card = isinstance(event, osdp.events.CardRead)
            if is_card and self._read and status == osdp.CompletionStatus.Ok:
                self._read.frame = line.last_frame

        info = osdp.PDInfo(
            self._settings.address,
            line,
            scbk=self._key,
            flags=[osdp.LibFlag.EnforceSecure],
            baud_rate=self._settings.baud,
        )
        device = osdp.PeripheralDevice(
            info,
            osdp.PDCapabilities(_CAPABILITIES),
            log_level=osdp.LogLevel.Warning,
            command_handler=self._obey,
            event_completion_handler=note_sent,
        )
        try:
            yield device
        finally:
            # Its callbacks make a cycle through C that is never collected, and `teardown` works
            # only with the library's own thread.
            device.ctx.set_command_callback(lambda _: (0, None))
            device.ctx.set_event_completion_callback(lambda *_: None)

    def _obey(self, command: osdp.commands.Command) -> osdp.commands.Command | None:
        match command:
            case osdp.commands.LED():
                self._panel.set_led(command, time.monotonic())
            case osdp.commands.Buzzer():
                self._panel.set_buzzer(command, time.monotonic())
            case osdp.commands.Status(type=osdp.StatusReportType.Local):
                return osdp.commands.Status(**self._local_status())
            case osdp.commands.Keyset():
                self._replace_key(command.data)
            case _:
                raise osdp.NakError(osdp.NakCode.Record)
        return None

    def _local_status(self) -> dict[str, object]:
        power_failed = False
        return {"type": osdp.StatusReportType.Local, "report": bytes([self.tampered, power_failed])}

    def _replace_key(self, key: bytes) -> None:
        try:
            save_key(self._settings.key_file, key)
        except OSError as error:
            log.error("refused the panel's new key, which could not be saved: %s", error)
            raise osdp.NakError(osdp.NakCode.Record) from error
        self._key = key

    def _settle(self, delivered: bool) -> None:
        if self._read:
            self._read.outcome.put(delivered)
            self._read = None

    def _set_secure(self, secure: bool) -> None:
        if secure == self.secure:
            return
        self.secure = secure
        log.info("the secure channel to the panel is %s", "up" if secure else "down")
        if not secure:
            # A green light or a buzzer must not outlast the panel that asked for it.
            self._panel = PanelSignals()
            self._drive_signals()

    def _drive_signals(self) -> None:
        now_s = time.monotonic()
        lights, sounding = levels = self._panel.lights(now_s), self._panel.sounding(now_s)
        if levels != self._levels:
            self._levels = levels
            self._signals.show(*lights)
            self._signals.sound(sounding)


@contextmanager
def open_reader(settings: OsdpSettings, signals: ReaderSignals) -> Iterator[Reader]:
    """Answer the panel in the background. A missing port is tried again until it appears."""
    reader = Reader(settings, signals)
    stop = threading.Event()
    thread = threading.Thread(target=reader.serve, args=(stop,), name="osdp", daemon=True)
    thread.start()
    try:
        yield reader
    finally:
        stop.set()
        thread.join()
