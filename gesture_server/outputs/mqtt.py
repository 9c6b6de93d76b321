"""MQTT. Events go at QoS 0 and unretained, so none is repeated or arrives after an outage."""

from __future__ import annotations

import json
import socket
import ssl
import struct
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from gesture_server.outputs import discovery
from gesture_server.outputs.output import Gesture, Output, OutputError
from gesture_server.outputs.pairs import END_OF, Levels, Message, holder
from gesture_server.outputs.settings import MqttSettings

_KEEPALIVE_S = 5
_UNACKNOWLEDGED_MS = 2000
_MAX_RECONNECT_S = 8
# Home Assistant subscribes a moment after it reads a config, and states are not retained.
_STATES_AGAIN_S = 2.0
_FAREWELL_S = 0.5
_PROBE_S = 2.0


class MqttOutput(Output[MqttSettings]):
    name = "MQTT"
    takes = frozenset({"gesture", "pose_start", "pose_end", "enter", "leave", "wake", "sleep"})

    def __init__(self, settings: MqttSettings) -> None:
        super().__init__(settings)
        self._base = discovery.base_topic(settings)
        self._availability = f"{self._base}/status"
        self._where = f"the broker at {settings.host}:{settings.port}"
        self._levels = Levels()
        # The config that the broker holds under each of this server's discovery topics.
        self._retained: dict[str, str] = {}
        self._retiring = False

    def send(self, message: Message) -> None:
        # With the broker away a gesture is lost anyway, so it need not wake the thread.
        if message["type"] == "gesture" and not (self._prepared and self._client.is_connected()):
            self.status.dropped += 1
        else:
            super().send(message)

    def announce(self, gestures: list[Gesture]) -> None:
        super().announce(gestures)
        self.later(0, "discovery", self._discover)

    def yield_to(self, successor: MqttSettings | None) -> None:
        """On closing, take the device out of Home Assistant, unless the successor is the same."""
        device = {"host", "name", "home_assistant", "discovery_prefix"}
        own = self.settings.model_dump(include=device)
        self._retiring = successor is None or successor.model_dump(include=device) != own

    def _prepare(self) -> None:
        chosen = self.settings
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if chosen.tls:
            try:
                context = ssl.create_default_context(cadata=chosen.ca_certificate or None)
            except (ssl.SSLError, TypeError):
                raise ValueError("ca_certificate is not a certificate in PEM form") from None
            client.tls_set_context(context)
        if chosen.username:
            password = chosen.password.get_secret_value() if chosen.password else None
            client.username_pw_set(chosen.username, password)
        client.will_set(self._availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, _MAX_RECONNECT_S)
        client.max_queued_messages_set(16)
        client.on_socket_open = _forbid_late_delivery
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_message

    def _connect(self) -> None:
        self._client.connect_async(self.settings.host, self.settings.port, _KEEPALIVE_S)
        self._client.loop_start()

    def _disconnect(self) -> None:
        with suppress(OutputError, RuntimeError):
            for topic in self._retained if self._retiring else ():
                self._publish(topic, "", retain=True)
            status = "" if self._retiring else "offline"
            farewell = self._publish(self._availability, status, qos=1, retain=True)
            farewell.wait_for_publish(_FAREWELL_S)
        self._client.disconnect()
        self._released.set()  # paho's thread may be deep in an attempt to connect.
        self._client.loop_stop()

    def _probe(self) -> None:
        receipt = self._publish(f"{self._base}/test", json.dumps({"type": "test"}), qos=1)
        receipt.wait_for_publish(_PROBE_S)
        if not receipt.is_published():
            raise OutputError(f"{self._where} did not acknowledge the test message")

    def _deliver(self, message: Message) -> None:
        kind, gesture = message["type"], message.get("gesture")
        if kind == "gesture":
            # Home Assistant's event entity reads `event_type`.
            payload = json.dumps(message | {"event_type": gesture})
            self._publish(f"{self._base}/gesture/{gesture}", payload)
            self._publish(f"{self._base}/gesture", payload)
        elif kind not in ("wake", "sleep"):
            switch = "presence" if kind in ("enter", "leave") else f"pose/{gesture}"
            if self._levels.set(switch, holder(message), kind in END_OF):
                self._publish_state(switch)
        self._publish(f"{self._base}/events", json.dumps(message))

    def _publish(
        self, topic: str, payload: str, qos: int = 0, retain: bool = False
    ) -> MQTTMessageInfo:
        if not self._client.is_connected():
            raise OutputError(self.status.detail or f"not yet connected to {self._where}")
        return self._client.publish(topic, payload, qos, retain)

    def _publish_state(self, switch: str) -> None:
        self._publish(f"{self._base}/{switch}", "ON" if switch in self._levels else "OFF")

    def _publish_states(self) -> None:
        if self._client.is_connected():
            poses = [f"pose/{g.id}" for g in self.gestures or () if g.kind == "pose"]
            for switch in ("presence", *poses):
                self._publish_state(switch)

    def _greet(self) -> None:
        self._client.subscribe(self._availability)
        if self.settings.home_assistant:
            self._client.subscribe(f"{self.settings.discovery_prefix}/status")
            self._client.subscribe(discovery.config_topic(self.settings, "+", "+"))
        self._rediscover()
        self._appear()

    def _appear(self) -> None:
        # States go first, so that a pose that ended during an outage never shows as held.
        self._publish_states()
        self._publish(self._availability, "online", retain=True)
        self._report("ready")

    def _rediscover(self) -> None:
        self._retained = dict.fromkeys(self._retained, "")
        self._discover()

    def _discover(self) -> None:
        """Bring the broker's retained configs into line with the library."""
        ready = self._prepared and self.settings.home_assistant and self._client.is_connected()
        if not ready or self.gestures is None:
            return
        configs = discovery.configs(self.settings, self.gestures)
        wanted = {topic: json.dumps(config) for topic, config in configs.items()}
        for topic in self._retained.keys() - wanted.keys():
            self._publish(topic, "", retain=True)
        for topic, config in wanted.items():
            if self._retained.get(topic) != config:
                self._publish(topic, config, retain=True)
                self.later(_STATES_AGAIN_S, "states", self._publish_states)
        self._retained = wanted

    def _found(self, topic: str) -> None:
        """A config from an earlier run, perhaps of a gesture that has since been deleted."""
        self._retained.setdefault(topic, "")
        self.later(0, "discovery", self._discover)

    # These run on paho's thread.

    def _on_connect(self, _: Client, __: Any, flags: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._report("error", f"{self._where} refused the connection: {reason}")
        else:
            self.later(0, "greet", self._greet)

    def _on_connect_fail(self, *_: Any) -> None:
        # paho passes no cause, but calls this while it handles the exception.
        self._report("error", f"cannot reach {self._where}: {sys.exception()}")

    def _on_disconnect(self, *_: Any) -> None:
        refused = "refused the connection" in (self.status.detail or "")
        if not (refused or self._closing):
            self._report("error", f"the connection to {self._where} was lost")

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        if message.topic == self._availability:
            # The last will of an earlier connection can come after this one has said hello.
            if message.payload != b"online" and not message.retain:
                self.later(0, "appear", self._appear)
        elif message.topic.endswith("/config"):
            if message.retain:
                self.later(0, message.topic, partial(self._found, message.topic))
        elif message.payload == b"online":
            self.later(0, "birth", self._rediscover)


def _forbid_late_delivery(_: Client, __: Any, connection: Any) -> None:
    """Left alone, TCP would keep a gesture through a network outage and deliver it afterwards."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        connection.setsockopt(socket.IPPROTO_TCP, option, _UNACKNOWLEDGED_MS)
