"""Which gestures lie too near each other. Only the pairs with a changed gesture are compared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesture_server.recognition.motion.bank import Member
from gesture_server.recognition.motion.families import MOST_LEADS
from gesture_server.recognition.motion.search import traced, within
from gesture_server.recognition.motion.templates import Parts, joined, view_of
from gesture_server.recognition.motion.traces import TRACE


class Confusion(NamedTuple):
    """`near[i, j]`: one of i's latest examples is within j's threshold of one of j's."""

    keys: Sequence[tuple[object, float]] = ()
    near: np.ndarray = np.zeros((0, 0), bool)

    def of(self, members: Sequence[Member]) -> Confusion:
        keys = [(member.family.identity, member.threshold) for member in members]
        places = {key: place for place, key in enumerate(self.keys)}
        kept = [at for at, key in enumerate(keys) if key in places]
        fresh = [at for at, key in enumerate(keys) if key not in places]
        were = [places[keys[at]] for at in kept]
        near = np.zeros((len(keys), len(keys)), bool)
        near[np.ix_(kept, kept)] = self.near[np.ix_(were, were)]
        if fresh:
            _compare(members, range(len(members)), fresh, near)
            _compare(members, fresh, kept, near)
        np.fill_diagonal(near, False)
        return Confusion(keys, near)


def _compare(
    members: Sequence[Member], askers: Sequence[int], targets: Sequence[int], near: np.ndarray
) -> None:
    by_view: dict[tuple[Parts, bool], list[int]] = defaultdict(list)
    for at in targets:
        by_view[members[at].family.parts, members[at].family.timed].append(at)
    leads = [(at, t) for at in askers for t in members[at].family.templates[-MOST_LEADS:]]
    rows = np.array([at for at, _ in leads])
    for (parts, timed), own in by_view.items():
        view, theirs = view_of(parts), [members[at].family.traces[-MOST_LEADS:] for at in own]
        counts = [len(traces) for traces in theirs]
        limits = np.repeat([members[at].threshold for at in own], counts)
        # Not `Template.trace`, which would keep every template in every view.
        queries = joined([traced(template.samples, view) for _, template in leads], TRACE)
        asker, target = within(queries, view, joined(theirs, TRACE), timed, limits).nonzero()
        near[rows[asker], np.repeat(own, counts)[target]] = True
