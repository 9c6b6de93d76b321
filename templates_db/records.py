"""The rows of the library."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

Origin = Literal["taught", "label", "import"]


class GestureRecord(NamedTuple):
    """A `provisional` gesture was made by a label, and goes when its last label is undone."""

    id: str
    name: str
    settings: dict[str, Any]
    provisional: bool = False


class TemplateRecord(NamedTuple):
    """With no gesture it is a negative. `event` is the id of the event that was labelled."""

    id: int
    gesture: str | None
    name: str
    origin: Origin
    event: str | None
    created: str
    frames: int
    seconds: float
    has_depth: bool
    digest: str
