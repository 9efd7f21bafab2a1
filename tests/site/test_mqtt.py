import json
import re
import socket
from contextlib import closing
from dataclasses import replace

import pytest

from appliance.access.door_messages import Alarm, DoorStatus, Input
from appliance.errors import VeingateError
from appliance.settings.mqtt import MqttSettings
from appliance.site.home_assistant import Topics
from appliance.site.mqtt import Publisher
from tests.site.broker import Listener
from tests.site.waiting import until

SHUT = DoorStatus(
    released=False,
    lockdown=False,
    hold_until_s=None,
    inputs={Input.DOOR_CONTACT: False},
    alarms=frozenset(),
    faults={},
)
FORCED = replace(SHUT, inputs={Input.DOOR_CONTACT: True}, alarms=frozenset({Alarm.FORCED}))
AVAILABILITY, STATE, EVENT = (f"veingate/lab/{leaf}" for leaf in ("availability", "state", "event"))


def plain(broker, **more):
    return MqttSettings(host="127.0.0.1", port=broker.port, tls=False, **more)


@pytest.fixture
def listener(broker):
    with closing(Listener(broker)) as listener:
        yield listener


def test_a_late_home_assistant_discovers_every_sensor_and_its_state(broker, listener):
    with Publisher(plain(broker), "lab") as publisher:
        publisher.show(FORCED)
        until(lambda: listener.texts(AVAILABILITY) and listener.texts(STATE))
        with closing(Listener(broker)) as late:
            until(lambda: len(late.messages) == 11)
    retained = {message.topic: message.payload for message in late.messages}
    readings = {}
    for topic, payload in retained.items():
        if found := re.fullmatch(r"homeassistant/(\w+)/([A-Za-z0-9_-]+)/config", topic):
            entity = json.loads(payload)
            assert entity["unique_id"] == found[2]
            assert entity["device"]["identifiers"] == ["veingate_lab"]
            assert retained[entity["availability_topic"]] == b"online"
            assert not any("command" in key for key in entity)
            if found[1] == "binary_sensor":
                key = re.fullmatch(r"{{ value_json\.(\w+) }}", entity["value_template"])[1]
                readings[entity["name"]] = json.loads(retained[entity["state_topic"]])[key]
    assert len(readings) == 8
    assert {name for name, state in readings.items() if state != "OFF"} == {"Door", "Forced open"}
    until(lambda: listener.texts(AVAILABILITY)[-1] == "offline")


def test_home_assistants_birth_message_repeats_discovery(broker, listener):
    with Publisher(plain(broker), "lab"):
        until(lambda: listener.texts(AVAILABILITY))
        listener.client.publish("homeassistant/status", "online")
        until(lambda: len(listener.texts("homeassistant/event/veingate_lab_event/config")) == 2)


@pytest.mark.parametrize(("setting", "name"), [({}, None), ({"names": True}, 'Zoë "}}')])
def test_names_are_published_only_when_asked_for(broker, listener, setting, name):
    with Publisher(plain(broker, **setting), "lab") as publisher:
        until(lambda: listener.texts(AVAILABILITY))
        publisher.announce("admin", "person add")
        publisher.announce("granted", "hand", 'Zoë "}}')
        (event,) = until(lambda: listener.objects(EVENT))
    assert (event["event_type"], event.get("name")) == ("granted", name)


def test_after_an_outage_the_state_is_fresh_and_no_event_comes_late(broker, caplog):
    broker.close()
    with Publisher(plain(broker), "lab") as publisher:
        until(lambda: "Connection refused" in caplog.text)
        publisher.show(SHUT)
        publisher.announce("granted")
        publisher.show(FORCED)
        broker.start()
        with closing(Listener(broker)) as listener:
            until(lambda: listener.texts(AVAILABILITY))
            publisher.announce("exit")
            until(lambda: listener.texts(EVENT))
    assert [event["event_type"] for event in listener.objects(EVENT)] == ["exit"]
    assert [state["forced"] for state in listener.objects(STATE)] == ["ON"]


def test_tls_is_the_default_and_the_certificate_and_password_are_checked(
    broker, listener, tmp_path, caplog
):
    password = tmp_path / "password"
    password.write_bytes("pässword \r\n".encode())
    good = MqttSettings(
        host="127.0.0.1",
        port=broker.tls_port,
        ca_file=broker.certificate,
        username="door",
        password_file=password,
    )
    for change, cause in [
        ({"ca_file": None}, "certificate verify failed"),
        ({"host": "localhost"}, "Hostname mismatch"),
        ({"password_file": None}, "Not authorized"),
    ]:
        with Publisher(good.model_copy(update=change), "lab"):
            until(lambda cause=cause: cause in caplog.text)
    assert "online" not in listener.texts(AVAILABILITY)
    with Publisher(good, "lab"):
        until(lambda: "online" in listener.texts(AVAILABILITY))


@pytest.mark.parametrize("key", ["ca_file", "password_file"])
def test_a_missing_file_is_named(tmp_path, key):
    settings = MqttSettings(host="127.0.0.1", username="door", **{key: tmp_path / "gone"})
    with pytest.raises(VeingateError, match=f"mqtt.{key}.*No such file"):
        Publisher(settings, "lab")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "broker..invalid"}, "not a name"),
        ({"host": "127.0.0.1", "password_file": __file__}, "needs mqtt.username"),
    ],
)
def test_settings_that_cannot_work_are_named(settings, cause):
    with pytest.raises(VeingateError, match=cause):
        Publisher(MqttSettings(**settings), "lab")


def test_plain_text_to_a_tls_port_is_reported(broker, caplog):
    with Publisher(MqttSettings(host="127.0.0.1", port=broker.tls_port, tls=False), "lab"):
        until(lambda: "check mqtt.tls" in caplog.text)


def test_the_kernel_is_told_to_give_up_on_an_event_that_is_late(broker, listener):
    with Publisher(plain(broker), "lab") as publisher:
        until(lambda: listener.texts(AVAILABILITY))
        link = publisher._client.socket()
        assert link.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 5000


def test_any_door_name_is_one_topic_level_of_its_own():
    topics = {Topics(MqttSettings(), door).state for door in ["a/b", "a#b", "a b", "a_b", "aöb"]}
    assert len(topics) == 5
    assert all(re.fullmatch(r"veingate/[A-Za-z0-9_-]+/state", topic) for topic in topics)
