"""Wires the store, the kiosk, the console and the building's systems to the door and scanner."""

import time
from contextlib import ExitStack, suppress
from queue import Empty
from typing import TYPE_CHECKING

from appliance.access.door_messages import Alarm, DoorEvent, DoorStatus, fault_changes
from appliance.admin.context import Appliance
from appliance.admin.service import serving
from appliance.daemon.door_client import DoorClient
from appliance.daemon.entrance import PanelEntrance, RelayEntrance
from appliance.daemon.journal import describe, print_event
from appliance.daemon.lost_settings import check_for_lost_settings
from appliance.daemon.messages import Happened, Logged, ScannerStarted, Serving, Trouble
from appliance.daemon.runtime import runtime_folder
from appliance.daemon.scanner_client import ScannerClient
from appliance.errors import VeingateError
from appliance.kiosk.service import open_kiosk
from appliance.scanner.messages import Health, Report
from appliance.settings.file import Settings
from appliance.site.membership import Membership
from appliance.store.audit import Entry, Kind
from appliance.store.device import DeviceStore

if TYPE_CHECKING:
    from appliance.site.mqtt import Publisher
    from appliance.site.osdp_reader import Reader

FAULT_CHECK_S = 0.5
ANNOUNCED_AS = {Kind.GRANTED: "granted", Kind.DENIED: "denied", Kind.FAILED: "denied"}


class Services:
    def __init__(self, settings: Settings, door: DoorClient, cleanup: ExitStack) -> None:
        self._settings = settings
        self._cleanup = cleanup
        self._awaits_store = True
        self._door = door
        self._logged_faults: dict[str, str] = {}
        self._scanner_faults: dict[str, str] = {}
        # A part that cannot start must not take the console with it, which says what is wrong.
        self._failed_starts: dict[str, str] = {}
        self._shown_faults: dict[str, str] = {}
        self._reader: Reader | None = None
        self._mqtt: Publisher | None = None
        store = DeviceStore(settings.state_dir, settings.store, runtime=runtime_folder())
        self._store = cleanup.enter_context(store)
        self._site = cleanup.enter_context(Membership(store, settings.site))
        self._scanner = ScannerClient(store.hands)
        entrance = (
            self._open_reader(settings, cleanup) if settings.osdp.port else RelayEntrance(door)
        )
        self._start_with_store()
        self._kiosk = cleanup.enter_context(
            open_kiosk(settings.kiosk, settings.state_dir, store, entrance, self._scanner)
        )
        appliance = Appliance(
            store, door, self._scanner, self._kiosk, self._site, self._shown_faults
        )
        cleanup.enter_context(serving(appliance, settings.console))

    def run(self) -> None:
        """Until the door loop hangs up."""
        self._door.tell(Serving())
        check_at_s = 0.0
        while True:
            self._door.note_progress()
            if time.monotonic() >= check_at_s:
                check_at_s = time.monotonic() + FAULT_CHECK_S
                self._check_faults()
            try:
                news = self._door.news.get(timeout=FAULT_CHECK_S)
            except Empty:
                continue
            if news is None:
                return
            self._heed(*news)

    def _heed(self, message: object, descriptor: int | None) -> None:
        match message:
            case ScannerStarted() if descriptor is not None:
                self._scanner.attach(descriptor, self._hear_scanner, self._kiosk.scanner_lost)
            case Happened(number, event):
                self._record(event)
                self._door.tell(Logged(number))
            case DoorStatus():
                self._kiosk.show_bar(message.bar)
                if self._reader:
                    self._reader.tampered = Alarm.TAMPER in message.alarms
                if self._mqtt:
                    self._mqtt.show(message)
            case Health(faults):
                self._scanner_faults = {str(fault): faults[fault] for fault in faults}
                self._check_faults()

    def _hear_scanner(self, report: Report) -> None:
        self._kiosk.report(report)
        if isinstance(report, Health):
            self._door.news.put((report, None))  # So that even a brief fault is logged.

    def _start_with_store(self) -> None:
        """The store may come into service late, as when its key is on media mounted later."""
        if self._store.database.damage:
            return
        self._awaits_store = False
        with suppress(VeingateError):
            check_for_lost_settings(self._settings, self._store)
        if self._settings.mqtt.host:
            self._open_mqtt(self._settings, self._cleanup)

    def _check_faults(self) -> None:
        if self._awaits_store:
            self._start_with_store()
        self._door.mend_lockdown()
        if self._scanner.gallery_is_stale:
            self._scanner.sync_gallery()
        own = self._failed_starts | self._site.faults() | self._kiosk.faults
        self._shown_faults.update(own)
        for part in self._logged_faults.keys() - own.keys():
            self._shown_faults.pop(part, None)
        faults = own | self._scanner_faults
        for event in fault_changes(self._logged_faults, faults, time.monotonic()):
            print_event(event)
            self._record(event)
        self._logged_faults = faults
        # The store and the console log their own.
        self._door.tell(Trouble(bool(faults or self._shown_faults or self._store.faults())))

    def _record(self, event: DoorEvent) -> None:
        kind, detail = describe(event)
        self._store.audit.record(Entry(Kind(kind), detail, age_s=time.monotonic() - event.at_s))
        if self._mqtt:
            self._mqtt.announce(event.what, event.detail)

    def _open_reader(self, settings: Settings, cleanup: ExitStack) -> PanelEntrance:
        entrance = PanelEntrance(self._door)
        try:
            from appliance.site.osdp_reader import open_reader

            entrance.reader = cleanup.enter_context(open_reader(settings.osdp, entrance))
        except VeingateError as error:
            self._failed_starts["osdp"] = str(error)
        self._reader = entrance.reader
        return entrance

    def _open_mqtt(self, settings: Settings, cleanup: ExitStack) -> None:
        try:
            from appliance.site.mqtt import Publisher

            self._mqtt = mqtt = cleanup.enter_context(Publisher(settings.mqtt, self._store.door))
        except VeingateError as error:
            self._failed_starts["mqtt"] = str(error)
            return

        with suppress(VeingateError):
            mqtt.show(self._door.status())

        def announce(entry: Entry) -> None:
            if kind := ANNOUNCED_AS.get(entry.kind):
                mqtt.announce(kind, entry.detail, entry.person.name if entry.person else None)

        self._store.audit.watch(announce)
