"""Everything that was taught, frozen: a change makes a new snapshot, so readers need no lock."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gesture_server.recognition.matcher import Matcher
from gesture_server.recognition.poses import PoseMatcher
from gesture_server.recognition.results import GestureProfile, Match, Review, Suggestion
from gesture_server.recognition.settings import (
    NEUTRAL_SENSITIVITY,
    Example,
    GestureSettings,
    Method,
)
from sensor_drivers import Clip
from sensor_drivers.skeleton import MASK_THRESHOLD


@dataclass(frozen=True)
class Snapshot:
    """Each example goes to the matcher of its gesture's kind. A negative may serve both."""

    motions: Matcher
    gestures: Mapping[str, GestureSettings] = field(default_factory=dict)
    sensitivity: float = NEUTRAL_SENSITIVITY
    poses: PoseMatcher = field(default_factory=lambda: PoseMatcher(MASK_THRESHOLD))

    @classmethod
    def empty(cls, method: Method) -> Snapshot:
        poses = PoseMatcher(method.mask_threshold)
        if method.name == "trajectory":
            from gesture_server.recognition.trajectory import TrajectoryMatcher

            return cls(TrajectoryMatcher(method), poses=poses)
        from gesture_server.recognition.motion import MotionMatcher

        return cls(MotionMatcher(method), poses=poses)

    def changed(
        self,
        add: Sequence[Example] = (),
        remove: Collection[int] = (),
        gestures: Mapping[str, GestureSettings] | None = None,
        sensitivity: float | None = None,
    ) -> Snapshot:
        """`remove` applies before `add`. `gestures` replaces all settings; others get defaults."""
        settings = dict(self.gestures if gestures is None else gestures)
        for example in add:
            if example.gesture is not None:
                settings.setdefault(example.gesture, GestureSettings())
        sensitivity = self.sensitivity if sensitivity is None else sensitivity
        still = {name: chosen for name, chosen in settings.items() if chosen.kind == "pose"}
        moving = {name: chosen for name, chosen in settings.items() if name not in still}
        postures = [example for example in add if example.gesture not in moving]
        poses = self.poses.changed(postures, remove, still, sensitivity)
        movements = [
            example
            for example in add
            if example.id not in poses.taught or (not example.gesture and self._moves(example.clip))
        ]
        motions = self.motions.changed(movements, remove, moving, sensitivity)
        return Snapshot(motions, settings, sensitivity, poses)

    def review(
        self, gesture: str | None, clip: Clip, settings: GestureSettings | None = None
    ) -> Review:
        """`settings` stand in for those of a gesture that is not yet in the snapshot."""
        if gesture is None:
            held = self.poses.negative_in(clip)
            if held and not self._moves(clip):
                return Review(held.start, held.end)
        elif (chosen := self.gestures.get(gesture, settings)) and chosen.kind == "pose":
            return self.poses.review(gesture, clip, chosen)
        return self.motions.review(gesture, clip)

    def classify(self, clip: Clip) -> Match:
        """A motion that matches wins over a pose. The ranking lists the answering kind first."""
        motion = self.motions.classify(clip)
        if not self.poses.templates:
            return motion
        pose = self.poses.classify(clip)
        still = pose.gesture or motion.reason in ("no movement", "nothing taught")
        first, second = (pose, motion) if still and not motion.gesture else (motion, pose)
        return replace(first, ranking=(*first.ranking, *second.ranking))

    def profiles(self) -> Mapping[str, GestureProfile]:
        return {**self.motions.profiles(), **self.poses.profiles()}

    def suggestions(self) -> Sequence[Suggestion]:
        return self.motions.suggestions()

    def _moves(self, negative: Clip) -> bool:
        """Whether a held posture can also serve the motion matcher as a negative."""
        try:
            self.motions.review(None, negative)
        except ValueError:
            return False
        return True
