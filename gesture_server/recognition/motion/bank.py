"""Every template that takes part, packed into the arrays that the kernels read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesture_server.recognition.motion import body
from gesture_server.recognition.motion.families import Family, traces_of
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


def pack(members: Sequence[Member], negatives: Sequence[Template]) -> Bank:
    """Gestures of the same parts share a view, and every view holds every negative."""
    blocks: dict[Parts, list[tuple[int, bool]]] = defaultdict(list)
    for index, (_, family, _, either_side) in enumerate(members):
        blocks[family.parts].append((index, False))
        if either_side:
            blocks[body.opposite_parts(family.parts)].append((index, True))

    views, entries, traces, first = [], [], [], 0
    for at, (parts, block) in enumerate(sorted(blocks.items())):
        gestures, mirrored = zip(*block, strict=True)
        families = [(members[index].family, image) for index, image in block]
        counts = [len(family.templates) for family, _ in families]
        own = joined([family.entries for family, _ in families], ENTRY)
        own["gesture"], own["mirrored"] = np.repeat(gestures, counts), np.repeat(mirrored, counts)
        own["threshold"] = np.repeat([members[index].threshold for index in gestures], counts)
        own["gate"] *= own["threshold"]
        own["handicap"] = MIRROR_HANDICAP * own["mirrored"]

        vetoes = np.zeros(len(negatives), ENTRY)
        vetoes["gesture"] = vetoes["attempt_at"] = NEGATIVE
        vetoes["threshold"], vetoes["leads"] = own["threshold"].max(), True

        unfinished = [family.unfinished(image) for family, image in families]
        attempts = np.zeros(sum(map(len, unfinished)), ENTRY)
        attempts["gesture"] = UNFINISHED
        attempts["attempt_at"] = np.repeat(gestures, [len(each) for each in unfinished])

        own["in_view"] = vetoes["in_view"] = attempts["in_view"] = at
        entries += [own, vetoes, attempts]
        traces += [f.mirrored_traces if image else f.traces for f, image in families]
        traces += [*(negative.trace(parts) for negative in negatives), *unfinished]
        view = view_of(parts).copy()
        view["first"], view["stop"] = first, first + len(own) + len(vetoes) + len(attempts)
        first = int(view["stop"][0])
        views.append(view)

    bank = Bank(joined(views, VIEW), joined(entries, ENTRY), joined(traces, TRACE))
    for view, own in zip(bank.views, entries[::3], strict=True):
        theirs = bank.traces[view["first"] :][: len(own)]
        view["shortest"], view["longest"] = theirs["length"].min(), theirs["length"].max()
        view["slowest"] = (theirs["clock"][:, STEPS] - theirs["clock"][:, 0]).max()
        view["gentlest"] = np.exp(theirs["log_speed"].min())
    return bank
