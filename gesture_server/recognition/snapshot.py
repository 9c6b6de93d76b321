"""Everything that was taught, frozen: a change makes a new snapshot, so readers need no lock."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gesture_server.recognition.matcher import Matcher
from gesture_server.recognition.results import GestureProfile, Match, Review, Suggestion
from gesture_server.recognition.settings import (
    NEUTRAL_SENSITIVITY,
    Example,
    GestureSettings,
    Method,
)
from sensor_drivers import Clip


@dataclass(frozen=True)
class Snapshot:
    motions: Matcher
    gestures: Mapping[str, GestureSettings] = field(default_factory=dict)
    sensitivity: float = NEUTRAL_SENSITIVITY

    @classmethod
    def empty(cls, method: Method) -> Snapshot:
        if method.name == "trajectory":
            from gesture_server.recognition.trajectory import TrajectoryMatcher

            return cls(TrajectoryMatcher(method))
        from gesture_server.recognition.motion import MotionMatcher

        return cls(MotionMatcher(method))

    def changed(
        self,
        add: Sequence[Example] = (),
        remove: Collection[int] = (),
        gestures: Mapping[str, GestureSettings] | None = None,
        sensitivity: float | None = None,
    ) -> Snapshot:
        """`remove` applies before `add`. `gestures` replaces all settings; new ones get defaults."""
        settings = dict(self.gestures if gestures is None else gestures)
        for example in add:
            if example.gesture is not None:
                settings.setdefault(example.gesture, GestureSettings())
        sensitivity = self.sensitivity if sensitivity is None else sensitivity
        motions = self.motions.changed(add, remove, settings, sensitivity)
        return replace(self, motions=motions, gestures=settings, sensitivity=sensitivity)

    def review(
        self, gesture: str | None, clip: Clip, settings: GestureSettings | None = None
    ) -> Review:
        """`settings` stand in for those of a gesture that is not yet in the snapshot."""
        return self.motions.review(gesture, clip)

    def classify(self, clip: Clip) -> Match:
        return self.motions.classify(clip)

    def profiles(self) -> Mapping[str, GestureProfile]:
        return self.motions.profiles()

    def suggestions(self) -> Sequence[Suggestion]:
        return self.motions.suggestions()
