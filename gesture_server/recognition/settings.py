"""What the user teaches and chooses."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sensor_drivers import Clip
from sensor_drivers.skeleton import BODY_PARTS, MASK_THRESHOLD, BodyPart

GESTURE_ID_PATTERN = r"^[a-z0-9_]{1,64}$"
NEUTRAL_SENSITIVITY = 0.5


def check_gesture_id(gesture: str) -> None:
    if not re.fullmatch(GESTURE_ID_PATTERN, gesture):
        raise ValueError(f"a gesture's id is 1 to 64 of a-z, 0-9 and _, which {gesture!r} is not")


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

    def __post_init__(self) -> None:
        if self.kind not in ("motion", "pose"):
            raise ValueError(f"kind is motion or pose, not {self.kind!r}")
        if not 0 <= self.sensitivity <= 1:
            raise ValueError(f"sensitivity runs from 0 to 1, not {self.sensitivity}")
        if self.parts is not None:
            if not self.parts or not set(self.parts) <= set(BODY_PARTS):
                raise ValueError(f"parts are one or more of {', '.join(BODY_PARTS)}")
            object.__setattr__(self, "parts", tuple(self.parts))


@dataclass(frozen=True)
class Method:
    """Which matcher to use. `per_step` divides by the path's length (the 2016 paper's eq. 7)."""

    name: Literal["default", "trajectory"] = "default"
    mask_threshold: float = MASK_THRESHOLD
    per_step: bool = False

    def __post_init__(self) -> None:
        if self.name not in ("default", "trajectory"):
            raise ValueError(f"the method is default or trajectory, not {self.name!r}")
        if not 0 <= self.mask_threshold <= 1:
            raise ValueError(f"the mask threshold runs from 0 to 1, not {self.mask_threshold}")
        if self.per_step and self.name != "trajectory":
            raise ValueError("per-step distances (eq. 7) belong to the trajectory method")
