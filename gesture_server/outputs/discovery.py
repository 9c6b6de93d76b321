"""A server's MQTT topics, and how Home Assistant is told of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gesture_server.outputs.output import Gesture
from gesture_server.outputs.settings import Broker


def base_topic(broker: Broker) -> str:
    return f"gesture-server/{broker.name}"


def config_topic(broker: Broker, component: str, entity: str) -> str:
    return f"{broker.discovery_prefix}/{component}/gesture-server-{broker.name}/{entity}/config"


def configs(broker: Broker, gestures: Sequence[Gesture]) -> dict[str, dict[str, Any]]:
    """By topic: an event entity, a trigger for each motion, a sensor for each pose and presence."""
    base, node = base_topic(broker), f"gesture-server-{broker.name}"
    device = {"identifiers": [node], "name": f"Gestures {broker.name}", "model": "gesture-server"}
    shared = {"device": device, "origin": {"name": "gesture-server"}}
    found: dict[str, dict[str, Any]] = {}

    def entity(component: str, key: str, name: str, topic: str, **more: Any) -> None:
        found[config_topic(broker, component, key)] = shared | {
            "name": name,
            "unique_id": f"{node}.{key}",
            "state_topic": f"{base}/{topic}",
            "availability_topic": f"{base}/status",
            **more,
        }

    entity("binary_sensor", "presence", "Presence", "presence", device_class="occupancy")
    if motions := [gesture.id for gesture in gestures if gesture.kind != "pose"]:
        entity("event", "gesture", "Gesture", "gesture", event_types=motions)
    for motion in motions:
        found[config_topic(broker, "device_automation", motion)] = shared | {
            "automation_type": "trigger",
            "topic": f"{base}/gesture/{motion}",
            "type": "gesture",
            "subtype": motion,
        }
    for pose in gestures:
        if pose.kind == "pose":
            entity("binary_sensor", f"pose_{pose.id}", pose.name, f"pose/{pose.id}")
    return found
