"""What a recognition method offers the pipeline and the library."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol, Self

import numpy as np

from gesture_server.recognition.results import (
    Event,
    GestureProfile,
    Match,
    Nearness,
    Review,
    Suggestion,
)
from gesture_server.recognition.settings import Example, GestureSettings
from sensor_drivers import Clip


class Spotter(Protocol):
    """Follows one body. Times strictly increase, and a lost body gets a new spotter."""

    def use(self, matcher: Matcher) -> None:
        """Match against a newer library from the next frame on, keeping the body's history."""

    def push(self, time: float, skeleton: np.ndarray) -> Sequence[Event]:
        """The `gesture` and `unrecognized` events that this frame settles."""

    def finish(self) -> Sequence[Event]:
        """What is still waiting, reported at the last frame."""

    def nearness(self) -> Sequence[Nearness]:
        """Each gesture's state at the last frame. Asking changes no event."""


class Matcher(Protocol):
    """An immutable set of templates, safe to read from many threads."""

    def changed(
        self,
        add: Sequence[Example],
        remove: Collection[int],
        gestures: Mapping[str, GestureSettings],
        sensitivity: float,
    ) -> Self:
        """A new matcher. Results depend on what it holds, not on the changes that led there.

        `gestures` is complete; a disabled one takes no part. An example that cannot serve raises
        ValueError.
        """

    def review(self, gesture: str | None, clip: Clip) -> Review:
        """What teaching this clip would give. Raises ValueError where `changed` would."""

    def classify(self, clip: Clip) -> Match: ...

    def distances(self, clip: Clip) -> Mapping[int, float]:
        """The distance to every enabled template, by id, with no pruning."""

    def spotter(self) -> Spotter: ...

    def profiles(self) -> Mapping[str, GestureProfile]: ...

    def suggestions(self) -> Sequence[Suggestion]: ...
