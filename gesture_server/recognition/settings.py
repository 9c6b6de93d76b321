"""What the user teaches and chooses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from sensor_drivers import Clip
from sensor_drivers.skeleton import MASK_THRESHOLD, BodyPart

GESTURE_ID_PATTERN = r"^[a-z0-9_]{1,64}$"
NEUTRAL_SENSITIVITY = 0.5


class Example(NamedTuple):
    """A taught clip. With no gesture it is a negative: a movement that must not fire."""

    id: int
    gesture: str | None
    clip: Clip


@dataclass(frozen=True)
class GestureSettings:
    """`sensitivity` runs from 0 (strict) to 1 (eager). `parts` of None are worked out."""

    kind: Literal["motion", "pose"] = "motion"
    enabled: bool = True
    sensitivity: float = NEUTRAL_SENSITIVITY
    parts: tuple[BodyPart, ...] | None = None
    speed_sensitive: bool = False
    either_side: bool = False
    hold_seconds: float = 0.5


@dataclass(frozen=True)
class Method:
    """Which matcher to use. `per_step` divides by the path's length (the 2016 paper's eq. 7)."""

    name: Literal["default", "trajectory"] = "default"
    mask_threshold: float = MASK_THRESHOLD
    per_step: bool = False
