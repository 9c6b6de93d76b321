"""Classify whole clips by depth and skeleton together, from Python."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Literal, Self

from gesture_server.fusion.reranker import Reranker, rescored
from gesture_server.recognition.results import Match
from gesture_server.recognition.settings import Example, Method
from gesture_server.recognition.snapshot import Snapshot
from sensor_drivers import Clip

log = logging.getLogger(__name__)

Pairs = Iterable[tuple[str, Clip]]


class FusionRecognizer:
    """`default` is what the server does with `--depth`; `keyframes` is the 2019 paper's method."""

    def __init__(self, method: Literal["default", "keyframes"] = "default") -> None:
        if method not in ("default", "keyframes"):
            raise ValueError(f"unknown method {method!r}; the methods are default and keyframes")
        self.method = method
        self._classify: Callable[[Clip], Match] = lambda _: Match(None, (), reason="nothing taught")

    def fit(self, pairs: Pairs) -> Self:
        """Learn from (gesture, clip with depth) pairs, in place of what was learnt before.

        They are read once, and no depth image is kept. After a ValueError nothing has changed.
        """
        if self.method == "keyframes":
            from gesture_server.fusion.keyframes.model import KeyframeModel

            self._classify = KeyframeModel.fitted(_checked(pairs)).classify
        else:
            self._classify = _DefaultModel(_checked(pairs)).classify
        return self

    def classify(self, clip: Clip) -> Match:
        """Without depth, `default` answers from the skeleton and `keyframes` raises ValueError."""
        return self._classify(clip)


class _DefaultModel:
    def __init__(self, pairs: Pairs) -> None:
        empty = Snapshot.empty(Method())
        self._reranker = Reranker()
        skeletons, refusals = [], {}
        for number, (gesture, clip) in enumerate(pairs, 1):
            self._reranker = self._reranker.changed([Example(number, gesture, clip)])
            try:
                empty.review(gesture, clip)
            except ValueError as refusal:
                refusals[gesture] = f"example {number} ({gesture}): {refusal}"
                log.warning("Only the depth is used of %s", refusals[gesture])
            else:
                skeletons.append(Example(number, gesture, replace(clip, depth=None)))
        self._snapshot = empty.changed(skeletons)
        for gesture, message in refusals.items():
            if gesture not in self._snapshot.gestures:
                raise ValueError(message)

    def classify(self, clip: Clip) -> Match:
        match = self._snapshot.classify(clip)
        if not match.ranking:
            return replace(match, ranking=self._reranker.rank_by_depth(clip))
        favourite = match.gesture or match.ranking[0].gesture
        ranking = self._reranker.rank(clip, self._snapshot, favourite)
        if not ranking or match.gesture is None:
            return replace(match, ranking=ranking or match.ranking)
        score = rescored(match.score, ranking, favourite)
        return replace(match, gesture=ranking[0].gesture, ranking=ranking, score=score)


def _checked(pairs: Pairs) -> Iterator[tuple[str, Clip]]:
    number = 0
    for number, (gesture, clip) in enumerate(pairs, 1):
        if not isinstance(gesture, str) or not isinstance(clip, Clip):
            raise ValueError(f"example {number} is not a pair of a gesture's name and a Clip")
        if clip.depth is None:
            raise ValueError(
                f"example {number} ({gesture}) has no depth; "
                "read it with read_clip(path, depth=True), or use Recognizer"
            )
        yield gesture, clip
    if not number:
        raise ValueError("fit needs at least one example")
