"""Publish the door to an MQTT broker. Nothing here can reach the lock."""

import json
import logging
import socket
import ssl
import sys
import threading
import time
from datetime import UTC, datetime
from typing import Any, Self

from appliance.access.door_messages import DoorStatus
from appliance.errors import VeingateError
from appliance.settings.mqtt import MqttSettings
from appliance.site.extras import needs_extra
from appliance.site.home_assistant import EVENT_TYPES, Topics, state_payload

with needs_extra("mqtt"):
    from paho.mqtt.client import Client, MQTTMessage
    from paho.mqtt.enums import CallbackAPIVersion
    from paho.mqtt.reasoncodes import ReasonCode

log = logging.getLogger(__name__)

KEEPALIVE_S = 20
MAX_RETRY_S = 30
MAX_LATE_S = 5


class Publisher:
    """Connects in the background; no method waits for the broker.

    Everything is sent at QoS 0. At QoS 1 the client would resend old messages after an outage:
    a stale state over the present one, and a stale "granted" into somebody's automation.
    """

    def __init__(self, settings: MqttSettings, door: str) -> None:
        self._settings = settings
        self._topics = Topics(settings, door)
        self._state: str | None = None
        self._state_lock = threading.Lock()
        self._complaint = ""
        self._client = _make_client(settings, self._topics)
        self._client.on_connect = self._connected
        self._client.on_connect_fail = lambda *_: self._complain(str(sys.exception()))
        self._client.on_disconnect = self._disconnected
        self._client.on_socket_open = _limit_lateness
        self._client.on_message = self._heard

    def __enter__(self) -> Self:
        port = self._settings.port or (8883 if self._settings.tls else 1883)
        self._client.connect_async(self._settings.host, port, KEEPALIVE_S)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        # The broker publishes the will only when a client vanishes.
        self._client.publish(self._topics.availability, "offline", retain=True)
        self._client.disconnect()
        # A connection attempt under way cannot be interrupted, and must not hold up a shutdown.
        stopping = threading.Thread(target=self._client.loop_stop, daemon=True)
        stopping.start()
        stopping.join(timeout=1)

    def show(self, status: DoorStatus) -> None:
        state = json.dumps(state_payload(status))
        with self._state_lock:
            if state != self._state:
                self._state = state
                self._client.publish(self._topics.state, state, retain=True)

    def announce(self, kind: str, reason: str = "", name: str | None = None) -> None:
        """Publish an event at the door now or never. Other kinds of event are not published."""
        if kind not in EVENT_TYPES:
            return
        moment = datetime.fromtimestamp(time.time(), UTC).isoformat(timespec="seconds")
        event = {"event_type": kind, "reason": reason, "time": moment}
        if name and self._settings.names:
            event["name"] = name
        self._client.publish(self._topics.event, json.dumps(event))

    def _connected(self, client: Client, _: Any, __: Any, result: ReasonCode, ___: Any) -> None:
        if result.is_failure:
            self._complain(str(result))
            return
        self._complaint = ""
        log.info("connected to the MQTT broker")
        client.subscribe(self._topics.birth)
        self._introduce()

    def _disconnected(self, _: Client, __: Any, ___: Any, result: ReasonCode, ____: Any) -> None:
        if result.is_failure and not self._complaint:
            self._complain("the link broke; if that repeats, check mqtt.tls and the door's name")

    def _heard(self, _: Client, __: Any, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._introduce()

    def _introduce(self) -> None:
        for topic, entity in self._topics.discovery().items():
            self._client.publish(topic, json.dumps(entity), retain=True)
        with self._state_lock:
            if self._state:
                self._client.publish(self._topics.state, self._state, retain=True)
        self._client.publish(self._topics.availability, "online", retain=True)

    def _complain(self, cause: str) -> None:
        if cause != self._complaint:
            self._complaint = cause
            log.warning("cannot connect to the MQTT broker %s: %s", self._settings.host, cause)


def _limit_lateness(_: Client, __: Any, link: Any) -> None:
    """Else the kernel keeps an event through minutes without a network, and then delivers it."""
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, MAX_LATE_S * 1000)


def _make_client(settings: MqttSettings, topics: Topics) -> Client:
    try:
        # The client's thread would die of this error.
        settings.host.encode("idna")
    except UnicodeError:
        raise VeingateError(f"mqtt.host {settings.host!r} is not a name or an address") from None
    if settings.password_file and not settings.username:
        raise VeingateError("mqtt.password_file needs mqtt.username")
    # With a fixed id, a reconnection ends the old session, whose will would otherwise come late.
    client = Client(CallbackAPIVersion.VERSION2, client_id=topics.device_id)
    client.will_set(topics.availability, "offline", qos=1, retain=True)
    client.reconnect_delay_set(max_delay=MAX_RETRY_S)
    if settings.tls:
        try:
            client.tls_set_context(ssl.create_default_context(cafile=settings.ca_file))
        except OSError as error:
            raise VeingateError(f"mqtt.ca_file {settings.ca_file}: {error.strerror}") from error
    if settings.username:
        client.username_pw_set(settings.username, _read_password(settings))
    return client


def _read_password(settings: MqttSettings) -> str | None:
    if settings.password_file is None:
        return None
    try:
        return settings.password_file.read_text("utf-8-sig").rstrip("\n")
    except (OSError, UnicodeError) as error:
        raise VeingateError(f"mqtt.password_file cannot be read: {error}") from error
