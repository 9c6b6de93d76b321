"""A simulated person: the `demo` sensor, and the scenes that tests are built from."""

from sensor_drivers.performer.body import FLOOR
from sensor_drivers.performer.demo import DEMO_MOVES, DemoDriver, demo_examples
from sensor_drivers.performer.moves import MOVES, POSES
from sensor_drivers.performer.scene import Scene, TrueSpan, merge, perform

__all__ = [
    "DEMO_MOVES",
    "FLOOR",
    "MOVES",
    "POSES",
    "DemoDriver",
    "Scene",
    "TrueSpan",
    "demo_examples",
    "merge",
    "perform",
]
