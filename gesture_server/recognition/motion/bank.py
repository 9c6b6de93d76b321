"""Every template that takes part, packed into the arrays that the kernels read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesture_server.recognition.motion import body
from gesture_server.recognition.motion.families import MOST_LEADS, Family, traces_of
from gesture_server.recognition.motion.search import ENTRY, NEGATIVE, UNFINISHED, between
from gesture_server.recognition.motion.templates import Parts, Template, joined, view_of
from gesture_server.recognition.motion.traces import STEPS, TRACE, VIEW

# Where a mirror image is another gesture, as for leaning left and right, that gesture wins.
MIRROR_HANDICAP = 0.15


class Member(NamedTuple):
    """An enabled gesture."""

    name: str
    family: Family
    threshold: float
    either_side: bool

    def distances(self, templates: Sequence[Template]) -> np.ndarray:
        """From each of those to each of this gesture's, or its mirror image if nearer."""
        family = self.family
        found = family.distances(templates)
        if self.either_side:
            parts = body.opposite_parts(family.parts)
            queries = traces_of(templates, parts)
            images = between(queries, view_of(parts), family.mirrored_traces, family.timed)
            found = np.minimum(found, images.sum(axis=0) + MIRROR_HANDICAP)
        return found


class Bank(NamedTuple):
    views: np.ndarray
    entries: np.ndarray
    traces: np.ndarray


def _others(kind: int, attempt_at: int, traces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    entries = np.zeros(len(traces), ENTRY)
    entries["gesture"], entries["attempt_at"] = kind, attempt_at
    return entries, traces


def pack(members: Sequence[Member], negatives: Sequence[Template]) -> Bank:
    """Gestures of the same parts share a view, and every view holds every negative."""
    blocks: dict[Parts, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
    attempts: dict[Parts, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
    for index, (_, family, threshold, either_side) in enumerate(members):
        entries = np.zeros(len(family.templates), ENTRY)
        entries["template"], entries["gesture"] = family.ids, index
        entries["threshold"], entries["timed"] = threshold, family.timed
        entries["gate"] = family.gate * threshold / family.threshold
        entries["stroke"] = family.strokes
        entries["leads"][-MOST_LEADS:] = True
        blocks[family.parts].append((entries, family.traces))
        attempts[family.parts].append(_others(UNFINISHED, index, family.unfinished(False)))
        if either_side:
            images = entries.copy()
            images["mirrored"], images["handicap"] = True, MIRROR_HANDICAP
            opposite = body.opposite_parts(family.parts)
            blocks[opposite].append((images, family.mirrored_traces))
            attempts[opposite].append(_others(UNFINISHED, index, family.unfinished(True)))

    views, packed, first = [], [], 0
    for index, (parts, own) in enumerate(sorted(blocks.items())):
        view = view_of(parts).copy()
        view["shortest"] = min(traces["length"].min() for _, traces in own)
        view["longest"] = max(traces["length"].max() for _, traces in own)
        view["slowest"] = max((t["clock"][:, STEPS] - t["clock"][:, 0]).max() for _, t in own)
        view["gentlest"] = np.exp(min(traces["log_speed"].min() for _, traces in own))
        if negatives:
            entries, traces = _others(NEGATIVE, NEGATIVE, traces_of(negatives, parts))
            entries["threshold"] = max(theirs["threshold"][0] for theirs, _ in own)
            entries["leads"] = True
            own.append((entries, traces))
        own += attempts[parts]
        view["first"] = first
        for entries, _ in own:
            entries["in_view"] = index
            first += len(entries)
        view["stop"] = first
        views.append(view)
        packed += own
    return Bank(
        joined(views, VIEW),
        joined([entries for entries, _ in packed], ENTRY),
        joined([traces for _, traces in packed], TRACE),
    )
