"""Teach, classify and spot from Python, with no server."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from gesture_server.recognition.controls import Controls
from gesture_server.recognition.pipeline import Pipeline
from gesture_server.recognition.results import Event, Match
from gesture_server.recognition.settings import (
    NEUTRAL_SENSITIVITY,
    Example,
    GestureSettings,
    Method,
)
from gesture_server.recognition.snapshot import Snapshot
from sensor_drivers import Clip
from sensor_drivers.skeleton import MASK_THRESHOLD


class Recognizer:
    def __init__(
        self,
        method: Literal["default", "trajectory"] = "default",
        *,
        sensitivity: float = NEUTRAL_SENSITIVITY,
        mask_threshold: float = MASK_THRESHOLD,
        per_step: bool = False,
    ) -> None:
        empty = Snapshot.empty(Method(method, mask_threshold, per_step))
        self.snapshot = empty.changed(sensitivity=sensitivity)
        self._ids = itertools.count(1)

    def teach(self, gesture: str | None, clip: Clip) -> int:
        example = Example(next(self._ids), gesture, clip)
        self.snapshot = self.snapshot.changed(add=[example])
        return example.id

    def forget(self, template: int) -> None:
        self.snapshot = self.snapshot.changed(remove=[template])

    def configure(self, gesture: str, **settings: Any) -> None:
        chosen = replace(self.snapshot.gestures.get(gesture, GestureSettings()), **settings)
        self.snapshot = self.snapshot.changed(gestures={**self.snapshot.gestures, gesture: chosen})

    def classify(self, clip: Clip) -> Match:
        return self.snapshot.classify(clip)

    def spot(self, clip: Clip) -> Iterator[Event]:
        pipeline = Pipeline(self.snapshot, Controls())
        for frame in clip.frames(with_depth=False):
            yield from (event for event in pipeline.push(frame) if event.type == "gesture")
        yield from (event for event in pipeline.finish() if event.type == "gesture")
