"""Reader mode and MQTT, from a hand on the simulated scanner to the panel and the broker."""

from contextlib import ExitStack, closing

from osdp import LEDColor, commands

from appliance.site.card_formats import FORMATS
from hw_sim.hands.render import render_hand
from hw_sim.simulator import Simulator
from tests.site.broker import Listener
from tests.site.panel import ADDRESS, KEY, Cable, Panel
from tests.site.waiting import until


def test_the_panel_gets_the_card_and_the_broker_the_news(broker, tmp_path):
    key_file = tmp_path / "osdp.key"
    key_file.write_text(KEY.hex())
    with ExitStack() as cleanup:
        cable = cleanup.enter_context(closing(Cable()))
        heard = cleanup.enter_context(closing(Listener(broker)))
        settings = {
            "osdp": {"port": cable.reader_port, "address": ADDRESS, "key_file": key_file},
            "mqtt": {"host": "127.0.0.1", "port": broker.port, "tls": False},
        }
        door = cleanup.enter_context(Simulator(tmp_path / "door", settings))
        panel = cleanup.enter_context(closing(Panel(cable.panel_port)))
        door.admin("person", "add", "ann", "Ann Archer", "--card", "12:3456")
        door.enrol("ann", [render_hand(1, shot=shot).image for shot in range(3)])
        until(panel.is_secure)

        door.place(render_hand(2).image)
        door.place(render_hand(1, shot=7).image)
        assert panel.cards == [FORMATS["wiegand26"].encode("12:3456", 0)]
        green = commands.PermanentLEDParams(on_color=LEDColor.Green, on_count=1)
        panel.command(commands.LED(permanent=green))
        until(lambda: door.world.pin("green_led").level and not door.world.pin("red_led").level)

        cable.cut = True
        assert door.place(render_hand(1, shot=8).image).outcome != "granted"
        cable.cut = False
        door.world.set_input("tamper", True)
        until(lambda: any(getattr(event, "report", b"") == b"\1\0" for event in panel.events))
        assert len(panel.cards) == 1
        until(lambda: heard.objects("veingate/main/state")[-1]["tamper"] == "ON")
        kinds = [event["event_type"] for event in heard.objects("veingate/main/event")]
        assert [kind for kind in kinds if kind in ("granted", "denied")] == [
            "denied",
            "granted",
            "denied",
        ]
        assert not any(b"ann" in message.payload.lower().split(b'"') for message in heard.messages)
        assert not any(b"Archer" in message.payload for message in heard.messages)

        door.process("services").kill()
        until(lambda: "offline" in heard.texts("veingate/main/availability"))
        assert door.world.pin("relay").rises == 0


def test_mqtt_starts_when_a_key_file_turns_up_late(broker, tmp_path):
    settings = {"mqtt": {"host": "127.0.0.1", "port": broker.port, "tls": False}}
    with Simulator(tmp_path, {}):
        away = (tmp_path / "keys.json").rename(tmp_path / "away")
    with closing(Listener(broker)) as heard, Simulator(tmp_path, settings) as door:
        assert "key file" in str(door.admin("status")["faults"])
        away.rename(tmp_path / "keys.json")
        until(lambda: heard.objects("veingate/main/state"))
        until(lambda: door.admin("status")["faults"] == [])
