"""What `/metrics` reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

FRAME_SECONDS = Histogram(
    "gesture_frame_seconds",
    "Time from a decoded frame to its events being handed on. Its count is the frames so far.",
    buckets=(0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.033, 0.1, 1),
    registry=REGISTRY,
)
EVENTS = Counter("gesture_events", "Events, by type.", ["type"], registry=REGISTRY)
LOST_EVENTS = Counter(
    "gesture_lost_events", "Events dropped for clients that fell behind.", registry=REGISTRY
)
REFUSED_FRAMES = Counter(
    "gesture_refused_frames", "Sensor messages that were not valid.", registry=REGISTRY
)
SENSOR_FPS = Gauge("gesture_sensor_fps", "Frames a second.", ["sensor"], registry=REGISTRY)
SENSOR_BODIES = Gauge("gesture_sensor_bodies", "People in view.", ["sensor"], registry=REGISTRY)
CLIENTS = Gauge("gesture_clients", "Open event sockets.", registry=REGISTRY)
TEMPLATES = Gauge("gesture_templates", "Templates in the library.", registry=REGISTRY)
