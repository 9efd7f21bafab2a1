import errno
import termios
import weakref
from contextlib import ExitStack, closing

import osdp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osdp import LEDColor, commands

from appliance.access.cards import CardError, parse_card
from appliance.errors import VeingateError
from appliance.settings.osdp import OsdpSettings
from appliance.site.card_formats import FORMATS
from appliance.site.osdp_reader import open_reader
from appliance.site.osdp_signals import PanelSignals
from tests.site.panel import ADDRESS, KEY, Cable, Panel
from tests.site.waiting import until

CARD = "12:3456"
OTHER_CARD = "12:1"


def wiegand26(card):
    return FORMATS["wiegand26"].encode(card, 0)


class Signals:
    lights = sounding = None

    def show(self, red, green):
        self.lights = (red, green)

    def sound(self, on):
        self.sounding = on


class Bus:
    def __init__(self, stack, folder):
        self.stack = stack
        self.cable = stack.enter_context(closing(Cable()))
        self.key_file = folder / "osdp.key"
        self.key_file.write_text(KEY.hex().upper() + "\r\n")
        self.port = folder / "ttyUSB0"
        self.signals = Signals()
        settings = OsdpSettings(port=str(self.port), address=ADDRESS, key_file=self.key_file)
        self.plug_in()
        self.reader = stack.enter_context(open_reader(settings, self.signals))

    def plug_in(self):
        self.port.unlink(missing_ok=True)
        self.port.symlink_to(self.cable.reader_port)

    def add_panel(self, key=KEY):
        return self.stack.enter_context(closing(Panel(self.cable.panel_port, key)))

    def connect(self):
        panel = self.add_panel()
        until(lambda: panel.is_secure() and self.reader.secure)
        return panel


@pytest.fixture
def bus(tmp_path):
    with ExitStack() as stack:
        yield Bus(stack, tmp_path)


def test_a_card_reaches_the_panel_once_and_encrypted(bus):
    panel = bus.connect()
    assert bus.reader.send_card(CARD)
    assert not bus.reader.send_card(None)
    assert not bus.reader.send_card("12:65536")
    assert bus.reader.send_card(OTHER_CARD)
    assert panel.cards == [wiegand26(CARD), wiegand26(OTHER_CARD)]
    assert wiegand26(CARD) not in bus.cable.heard


@pytest.mark.parametrize("key", [None, bytes(range(1, 17))], ids=["plain text", "another key"])
def test_a_panel_without_the_key_gets_no_card(bus, key):
    panel = bus.add_panel(key)
    until(lambda: bus.cable.replies >= 3)
    assert not bus.reader.send_card(CARD)
    assert not panel.cards


def test_a_read_during_an_outage_is_never_delivered(bus):
    panel = bus.connect()
    bus.cable.cut = True
    assert not bus.reader.send_card(CARD)
    bus.cable.cut = False
    until(lambda: bus.reader.send_card(OTHER_CARD))
    assert set(panel.cards) == {wiegand26(OTHER_CARD)}


def test_a_read_lost_on_the_wire_is_not_repeated_late(bus):
    panel = bus.connect()
    # An acknowledgement is shorter than one cipher block and its checks.
    bus.cable.cut_at_reply = lambda frame: len(frame) > 24
    assert not bus.reader.send_card(CARD)
    assert bus.cable.cut
    bus.cable.cut_at_reply = lambda frame: False
    bus.cable.cut = False
    panel.reconnect()
    until(lambda: bus.reader.send_card(OTHER_CARD))
    assert set(panel.cards) == {wiegand26(OTHER_CARD)}


def test_the_panel_drives_the_led_and_buzzer_and_hears_of_tampering(bus):
    panel = bus.connect()
    panel.command(
        commands.LED(permanent=commands.PermanentLEDParams(on_color=LEDColor.Green, on_count=1))
    )
    panel.command(commands.Buzzer(on_count=1))
    until(lambda: bus.signals.lights == (False, True) and bus.signals.sounding)
    bus.reader.tampered = True
    until(lambda: panel.events)
    panel.command(commands.Status(type=osdp.StatusReportType.Local))
    until(lambda: len(panel.events) == 2)
    assert [event.report for event in panel.events] == [b"\1\0"] * 2


def test_an_unplugged_adapter_silences_the_reader_until_it_is_back(bus):
    with closing(Panel(bus.cable.panel_port)) as panel:
        until(panel.is_secure)
        panel.command(commands.Buzzer(on_count=1))
        until(lambda: bus.signals.sounding)
    bus.cable.close()
    until(lambda: not bus.signals.sounding)
    assert not bus.reader.send_card(CARD)
    bus.cable = bus.stack.enter_context(closing(Cable()))
    bus.plug_in()
    panel = bus.connect()
    assert bus.reader.send_card(OTHER_CARD)
    assert panel.cards == [wiegand26(OTHER_CARD)]


def test_a_port_that_fails_while_it_opens_is_tried_again(tmp_path, monkeypatch):
    def fail_once(*_):
        monkeypatch.undo()
        raise termios.error(errno.EIO, "unplugged")

    with ExitStack() as stack:
        monkeypatch.setattr(termios, "tcflush", fail_once)
        bus = Bus(stack, tmp_path)
        until(lambda: termios.tcflush is not fail_once)
        bus.connect()


def test_an_ended_session_is_freed(tmp_path, monkeypatch):
    devices = []

    class Watched(osdp.PeripheralDevice):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            devices.append(weakref.ref(self))

    monkeypatch.setattr(osdp, "PeripheralDevice", Watched)
    with ExitStack() as stack:
        Bus(stack, tmp_path)
        until(lambda: devices)
    assert [device() for device in devices] == [None]


def test_the_panels_new_key_is_kept(bus):
    panel = bus.connect()
    panel.command(commands.Keyset(data=KEY[::-1]))
    until(lambda: bus.key_file.read_text().strip() == KEY[::-1].hex())
    assert bus.key_file.stat().st_mode & 0o077 == 0
    until(lambda: bus.reader.send_card(CARD))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("abc", "32 hex digits"),
        ("0" * 32, "everyone knows"),
        ("303132333435363738393a3b3c3d3e3f", "everyone knows"),
    ],
)
def test_reader_mode_does_not_start_without_a_good_key(tmp_path, text, cause):
    if text:
        (tmp_path / "key").write_text(text)
    settings = OsdpSettings(port=str(tmp_path / "tty"), key_file=tmp_path / "key")
    with pytest.raises(VeingateError, match=cause), open_reader(settings, Signals()):
        pass


def test_a_temporary_blink_gives_way_to_the_permanent_colour():
    signals = PanelSignals()
    signals.set_led(
        commands.LED(
            permanent=commands.PermanentLEDParams(on_color=LEDColor.Red, on_count=1),
            temporary=commands.TemporaryLEDParams(
                on_color=LEDColor.Amber, on_count=2, off_count=1, timer_count=5
            ),
        ),
        now_s=10,
    )
    signals.set_buzzer(commands.Buzzer(on_count=1, off_count=1, rep_count=2), now_s=10)
    times = [10.05 + step / 10 for step in range(7)]
    amber, dark, red = (True, True), (False, False), (True, False)
    assert [signals.lights(t) for t in times] == [amber, amber, dark, amber, amber, red, red]
    assert [signals.sounding(t) for t in times] == [1, 0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("name", "card", "bits"),
    [
        ("wiegand26", "1:1", "1 00000001 0000000000000001 0"),
        ("wiegand26", "3456", "0 00001100 0000110110000000 1"),
        ("wiegand34", "3:7", "0 0000000000000011 0000000000000111 0"),
        ("wiegand37", "0:131072", "1 0000000000000000 0100000000000000000 0"),
        ("raw32", "0:4294967295", "1" * 32),
    ],
)
def test_cards_are_laid_out_with_their_parity(name, card, bits):
    layout = FORMATS[name]
    sent = "".join(f"{byte:08b}" for byte in layout.encode(card, 12))
    assert sent[: layout.bits] == bits.replace(" ", "")


@pytest.mark.parametrize(
    ("name", "facility", "number"),
    [("wiegand26", 8, 16), ("wiegand34", 16, 16), ("wiegand37", 16, 19), ("raw32", 0, 32)],
)
def test_a_card_that_does_not_fit_is_not_cut_short(name, facility, number):
    assert FORMATS[name].encode(f"{2**facility - 1}:{2**number - 1}", 0)
    for card in (f"{2**facility}:1", f"0:{2**number}"):
        with pytest.raises(CardError):
            FORMATS[name].encode(card, 0)


@given(st.text() | st.from_regex(r"[0-9 :,/-]{0,30}", fullmatch=True))
def test_any_text_is_a_card_or_a_clear_error(text):
    try:
        card = parse_card(text)
    except CardError:
        return
    assert parse_card(card) == card
