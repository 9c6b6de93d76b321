"""Depth settles which gesture it was, among those that the skeleton leaves in contention."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gesture_server.fusion import elm
from gesture_server.fusion.descriptor import cosines, describe
from gesture_server.recognition.results import Candidate, Event
from gesture_server.recognition.settings import Example
from gesture_server.recognition.snapshot import Snapshot
from sensor_drivers import Clip
from sensor_drivers.skeleton import JOINTS

# A gesture is in contention up to this many times the nearest one's skeleton distance.
CONTENTION = 1.6
# Depth's full vote divides a gesture's distance by e to this power.
DEPTH_WEIGHT = 1.7
RIDGE = 0.05
# The most templates in one vote, shared among the contenders: it bounds the time of an event.
MAX_VOTERS = 96
# Keeps ratios of distances finite when a template itself is replayed.
TINY = 1e-6


class _Template(NamedTuple):
    gesture: str
    descriptor: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Reranker:
    """An immutable set of depth descriptors, safe to read from many threads.

    Nothing is fitted ahead: each vote is a small ELM over the contenders' templates alone. So a
    label costs one descriptor, and a gesture that is not in contention changes no result.
    """

    _templates: Mapping[int, _Template] = field(default_factory=dict, repr=False)

    def __bool__(self) -> bool:
        return any(held.descriptor is not None for held in self._templates.values())

    def changed(self, add: Sequence[Example] = (), remove: Collection[int] = ()) -> Reranker:
        """`remove` applies before `add`. An example without depth leaves only its name."""
        gone = {*remove, *(example.id for example in add)}
        templates = {key: held for key, held in self._templates.items() if key not in gone}
        for key, gesture, clip in add:
            if gesture is not None:
                templates[key] = _Template(gesture, describe(clip))
        return Reranker(templates)

    def rerank(self, event: Event, clip: Clip, snapshot: Snapshot) -> Event:
        """The event with depth's say in it, if depth has one. `clip` is the event's span."""
        if event.type != "gesture" or event.gesture is None or clip.depth is None or not self:
            return event
        ranking = self.rank(clip, snapshot, event.gesture)
        if not ranking:
            return event
        return replace(
            event,
            gesture=ranking[0].gesture,
            score=rescored(event.score, ranking, event.gesture),
            decided_by="fusion",
        )

    def rank(self, clip: Clip, snapshot: Snapshot, favourite: str) -> tuple[Candidate, ...]:
        """Gestures by fused distance, best first; none where depth has no say.

        `favourite` is the skeleton's choice, and counts as no farther than any other.
        """
        distances = _skeleton_distances(clip, snapshot)
        nearest: dict[str, Candidate] = {}
        for distance, key in sorted((distance, key) for key, distance in distances.items()):
            if key in self._templates:
                gesture = self._templates[key].gesture
                nearest.setdefault(gesture, Candidate(gesture, distance + TINY, key))
        if favourite not in nearest:
            return ()
        least = min(candidate.distance for candidate in nearest.values())
        ranking = [nearest.pop(favourite)._replace(distance=least), *nearest.values()]

        either_side = snapshot.gestures[favourite].either_side
        voters: dict[str, list[int]] = {}
        for gesture, distance, _ in ranking:
            if distance > CONTENTION * least:
                break
            settings, keys = snapshot.gestures[gesture], self._with_depth(gesture, distances)
            # Depth sees the whole body, so it cannot honour chosen parts; nor can it name a side.
            if not keys or settings.parts is not None or settings.either_side != either_side:
                if len(voters) < 2:
                    return ()
                break  # Whatever lies beyond must not pass a gesture that depth cannot judge.
            voters[gesture] = keys
        votes = self._votes(clip, voters, either_side)
        return _weighed(ranking, votes) if votes else ()

    def rank_by_depth(self, clip: Clip) -> tuple[Candidate, ...]:
        """Every gesture by depth alone, for a clip whose skeleton is of no use."""
        gestures = sorted({held.gesture for held in self._templates.values()})
        voters = {name: keys for name in gestures if (keys := self._with_depth(name, {}))}
        votes = self._votes(clip, voters, either_side=False, limit=len(self._templates))
        return _weighed([Candidate(gesture, 1.0) for gesture in votes], votes)

    def _with_depth(self, gesture: str, distances: Mapping[int, float]) -> list[int]:
        """The ids of a gesture's depth templates, nearest first."""
        keys = [
            key
            for key, held in self._templates.items()
            if held.gesture == gesture and held.descriptor is not None
        ]
        return sorted(keys, key=lambda key: (distances.get(key, math.inf), key))

    def _votes(
        self,
        clip: Clip,
        voters: Mapping[str, list[int]],
        either_side: bool,
        limit: int = MAX_VOTERS,
    ) -> dict[str, float]:
        """Each gesture's ELM output, from 0 to about 1; none if the clip's depth is of no use."""
        clips = [clip]
        if either_side and clip.depth is not None:
            clips.append(replace(clip, depth=clip.depth[..., ::-1]))
        queries = [query for query in map(describe, clips) if query is not None]
        if not queries or not voters:
            return {}
        in_turn = itertools.chain.from_iterable(itertools.zip_longest(*voters.values()))
        chosen = [self._templates[key] for key in in_turn if key is not None][:limit]
        descriptors = [held.descriptor for held in chosen if held.descriptor is not None]
        similarity, count = cosines(np.stack(descriptors + queries)), len(chosen)
        targets = np.array([[held.gesture == name for name in voters] for held in chosen], float)
        weights = elm.output_weights(similarity[:count, :count], targets, RIDGE)
        outputs = (similarity[count:, :count] @ weights).max(axis=0, initial=0)
        return dict(zip(voters, outputs.tolist(), strict=True))


def rescored(score: float, ranking: Sequence[Candidate], favourite: str) -> float:
    """The skeleton's score if depth agrees. If it overrules, from 0.5 for a tie up to that."""
    if ranking[0].gesture == favourite:
        return score
    return 0.5 + (score - 0.5) * (1 - ranking[0].distance / ranking[1].distance)


def warm_up() -> None:
    """Compile the kernels, or load them from their cache."""
    depth = np.zeros((2, 16, 16), np.uint16)
    depth[0, 4:12, 2:8] = depth[1, 4:12, 8:14] = 2000
    clip = Clip(np.array([0, 0.1]), np.zeros((2, len(JOINTS), 4), np.float32), depth)
    cosines(np.array([describe(clip)]))


def _skeleton_distances(clip: Clip, snapshot: Snapshot) -> Mapping[int, float]:
    """By template id. A matcher that does not list them all gives each gesture's nearest."""
    if hasattr(snapshot.motions, "distances"):
        return snapshot.motions.distances(clip)
    ranking = snapshot.classify(clip).ranking
    return {found.template: found.distance for found in ranking if found.template is not None}


def _weighed(ranking: Sequence[Candidate], votes: Mapping[str, float]) -> tuple[Candidate, ...]:
    fused = [
        Candidate(gesture, distance * math.exp(-DEPTH_WEIGHT * votes.get(gesture, 0)), template)
        for gesture, distance, template in ranking
    ]
    return tuple(sorted(fused, key=lambda candidate: candidate.distance))
