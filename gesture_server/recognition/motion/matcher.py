"""Templates and the search among them."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np

from gesture_server.recognition.motion import body, pauses, track
from gesture_server.recognition.results import (
    Candidate,
    Event,
    GestureProfile,
    Match,
    Nearness,
    Review,
    Suggestion,
)
from gesture_server.recognition.settings import Example, GestureSettings, Method
from sensor_drivers import Clip

STEPS = 16
THRESHOLD = 0.4


def _directions(rows: np.ndarray) -> np.ndarray:
    along = np.cumsum(rows["energy"].sum(axis=1) ** 0.35)
    at = np.searchsorted(along, np.linspace(0.01, 0.99, STEPS + 1) * along[-1])
    steps = np.diff(rows["place"][at], axis=0)
    return (steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-6)).ravel()


class MotionMatcher:
    def __init__(self, method: Method) -> None:
        self.method = method
        self._held: dict[int, tuple[str | None, np.ndarray]] = {}
        self._settings: Mapping[str, GestureSettings] = {}
        self._threshold = THRESHOLD

    def _rows(self, clip: Clip) -> np.ndarray:
        return track.track_of(clip.times, clip.skeletons, self.method.mask_threshold)

    def changed(
        self,
        add: Sequence[Example],
        remove: Collection[int],
        gestures: Mapping[str, GestureSettings],
        sensitivity: float,
    ) -> Self:
        new = copy.copy(self)
        new._held = {key: held for key, held in self._held.items() if key not in remove}
        for example in add:
            self.review(example.gesture, example.clip)
            new._held[example.id] = example.gesture, _directions(self._rows(example.clip))
        new._settings, new._threshold = gestures, THRESHOLD * (0.5 + sensitivity)
        return new

    def review(self, gesture: str | None, clip: Clip) -> Review:
        if len(self._rows(clip)) < 2:
            raise ValueError("an example needs a tracked body in at least two frames")
        return Review(float(clip.times[0]), float(clip.times[-1]))

    def classify(self, clip: Clip) -> Match:
        return self.judge(self._rows(clip))

    def distances(self, clip: Clip) -> Mapping[int, float]:
        """The distance to every enabled template, by id. Empty if nothing in the clip moves."""
        rows = self._rows(clip)
        if len(rows) < 2:
            return {}
        query = _directions(rows)
        return {
            key: max(0.0, 1 - float(query @ steps) / STEPS)
            for key, (name, steps) in self._held.items()
            if name is not None and self._settings[name].enabled
        }

    def judge(self, rows: np.ndarray) -> Match:
        if len(rows) < 2:
            return Match(None, (), reason="not enough tracking")
        query = _directions(rows)
        found = sorted(
            (max(0.0, 1 - float(query @ steps) / STEPS), key, name)
            for key, (name, steps) in self._held.items()
            if name is None or self._settings[name].enabled
        )
        best: dict[str, Candidate] = {}
        for distance, key, name in found:
            if name is not None:
                best.setdefault(name, Candidate(name, distance, key))
        ranking = tuple(best.values())
        if not ranking:
            return Match(None, (), reason="nothing taught")
        ratio = ranking[0].distance / self._threshold
        if ratio > 1 or found[0][2] is None:
            reason: Any = "too far" if ratio > 1 else "not a gesture"
            return Match(None, ranking, 0.5**ratio, 1 - ratio, reason)
        return Match(ranking[0].gesture, ranking, 0.5**ratio, 1 - ratio)

    def spotter(self) -> MotionSpotter:
        return MotionSpotter(self)

    def profiles(self) -> Mapping[str, GestureProfile]:
        names = {name for name, _ in self._held.values() if name is not None}
        return {name: GestureProfile(body.PARTS, self._threshold) for name in sorted(names)}

    def suggestions(self) -> Sequence[Suggestion]:
        return ()


class MotionSpotter:
    def __init__(self, matcher: MotionMatcher) -> None:
        self._matcher = matcher
        self._rows = np.empty(track.LIVE_ROWS, track.ROW)
        self._count = 0
        self._state = np.zeros(1, pauses.MOVEMENT)
        self._time = 0.0

    def use(self, matcher: Any) -> None:
        self._matcher = matcher

    def push(self, time: float, skeleton: np.ndarray) -> Sequence[Event]:
        self._time, threshold = time, self._matcher.method.mask_threshold
        before = track.make_room(self._rows, self._count)
        self._count = track.append(self._rows, before, time, skeleton, threshold)
        ended = self._count > before and pauses.follow(self._state[0], self._rows, self._count)
        return self._events() if ended else ()

    def finish(self) -> Sequence[Event]:
        return self._events() if pauses.close(self._state[0], self._rows, self._count) else ()

    def nearness(self) -> Sequence[Nearness]:
        return [Nearness(name, 0.0, 0.0) for name in self._matcher.profiles()]

    def _events(self) -> list[Event]:
        start, end = float(self._state["start"][0]), float(self._state["end"][0])
        rows = self._rows[: self._count]
        match = self._matcher.judge(rows[(rows["time"] >= start) & (rows["time"] <= end)])
        nearest, _, template = match.ranking[0] if match.ranking else (None, 0, None)
        kind: Any = "gesture" if match.gesture else "unrecognized"
        found = (match.gesture, match.score, nearest, template, match.margin, match.reason)
        return [Event(kind, start, end, self._time, *found)]
