"""Events for other programs: OSC, MQTT and key presses. Their libraries load only when used."""

from gesture_server.outputs.hub import Outputs
from gesture_server.outputs.output import OutputError, OutputStatus
from gesture_server.outputs.settings import (
    KeySettings,
    MqttSettings,
    OscSettings,
    OutputName,
    OutputSettings,
)

__all__ = [
    "KeySettings",
    "MqttSettings",
    "OscSettings",
    "OutputError",
    "OutputName",
    "OutputSettings",
    "OutputStatus",
    "Outputs",
]
