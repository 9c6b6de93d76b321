"""Teach, classify and spot from Python, with no server."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from gesture_server.knowledge import Knowledge
from gesture_server.recognition.controls import Controls
from gesture_server.recognition.results import Event, GestureProfile, Match, Review, Suggestion
from gesture_server.recognition.settings import (
    NEUTRAL_SENSITIVITY,
    Example,
    GestureSettings,
    Method,
    check_gesture_id,
)
from gesture_server.recognition.snapshot import Snapshot
from sensor_drivers import Clip
from sensor_drivers.skeleton import MASK_THRESHOLD


class Recognizer:
    """A library in memory. `method="trajectory"` is the 2016 paper's, and `per_step` its eq. 7."""

    def __init__(
        self,
        method: Literal["default", "trajectory"] = "default",
        *,
        sensitivity: float = NEUTRAL_SENSITIVITY,
        mask_threshold: float = MASK_THRESHOLD,
        per_step: bool = False,
    ) -> None:
        overall = GestureSettings(sensitivity=sensitivity).sensitivity
        empty = Knowledge.empty(Method(method, mask_threshold, per_step))
        self.knowledge = empty.changed(sensitivity=overall)
        self._ids = itertools.count(1)

    @property
    def snapshot(self) -> Snapshot:
        return self.knowledge.snapshot

    def teach(self, gesture: str | None, clip: Clip) -> int:
        """Add an example, or with None a movement that must not fire. The result is its id."""
        if gesture is not None:
            check_gesture_id(gesture)
        example = Example(next(self._ids), gesture, clip)
        self.knowledge = self.knowledge.changed(add=[example])
        return example.id

    def review(self, gesture: str | None, clip: Clip) -> Review:
        """The span that teaching would keep, and its warnings. Nothing changes."""
        return self.snapshot.review(gesture, clip)

    def forget(self, template: int) -> None:
        self.knowledge = self.knowledge.changed(remove=[template])

    def configure(self, gesture: str, **settings: Any) -> None:
        """Set fields of `GestureSettings`. Choose `kind="pose"` before teaching the gesture."""
        check_gesture_id(gesture)
        gestures = self.snapshot.gestures
        chosen = replace(gestures.get(gesture, GestureSettings()), **settings)
        if chosen.kind != gestures.get(gesture, chosen).kind:
            raise ValueError(f"{gesture} is already a {gestures[gesture].kind}; set the kind first")
        self.knowledge = self.knowledge.changed(gestures={**gestures, gesture: chosen})

    def classify(self, clip: Clip) -> Match:
        return self.knowledge.snapshot.classify(clip)

    def spot(self, clip: Clip) -> Iterator[Event]:
        """The gestures in an uncut clip, as a live server would report them."""
        return (event for event in self.events(clip) if event.type == "gesture")

    def events(self, clip: Clip, controls: Controls | None = None) -> Iterator[Event]:
        """As `spot`, with poses, unrecognised movements and every other type of event."""
        frames = clip.frames(with_depth=bool(self.knowledge.reranker))
        return self.knowledge.events(frames, controls or Controls())

    def profiles(self) -> Mapping[str, GestureProfile]:
        """For each gesture, the parts that count and the gestures that lie too near."""
        return self.snapshot.profiles()

    def suggestions(self) -> Sequence[Suggestion]:
        """Templates that are redundant or harmful."""
        return self.snapshot.suggestions()
