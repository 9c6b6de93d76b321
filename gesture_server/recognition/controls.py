"""Who may fire gestures, and from where."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Zone:
    """A polygon on the floor: (x, z) corners in metres. With no sensor it holds for all."""

    name: str
    corners: tuple[tuple[float, float], ...]
    sensor: str | None = None


@dataclass(frozen=True)
class Controls:
    who: Literal["everyone", "nearest", "wake"] = "everyone"
    wake_gesture: str | None = None
    wake_seconds: float = 10.0
    zones: tuple[Zone, ...] = ()
