"""From distances to an answer: the gesture that a whole movement is, or why it is none."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gesture_server.recognition.motion import search
from gesture_server.recognition.motion.bank import Bank, Member
from gesture_server.recognition.motion.body import WIDTH
from gesture_server.recognition.motion.contests import Contest
from gesture_server.recognition.motion.distance import FAR
from gesture_server.recognition.motion.pauses import hardly_moves
from gesture_server.recognition.results import Candidate, Match, Reason, Side
from gesture_server.recognition.scores import margin_of, score_of

RIVALS = 3
# A gesture other than the nearest is named only if it fits this well: other limbs were busy.
CLEAR_RATIO = 0.75
# Past this, a movement is no attempt at the gesture at all.
NEAR_RATIO = 2.0
LEAST_SIZE_SHARE = 0.3
KEPT_CONTESTS = 128


class Finding(NamedTuple):
    """A gesture's nearest template. `standing` is its distance once a close call is settled."""

    standing: float
    gesture: int
    entry: int
    distance: float
    context: float
    coverage: float
    vetoed: bool
    given_up: bool
    size_share: float


class Judge:
    def __init__(self, members: Sequence[Member], bank: Bank) -> None:
        self.members, self.bank = members, bank
        self._ids, self._mirrored = bank.entries["template"], bank.entries["mirrored"]
        self._contest = lru_cache(KEPT_CONTESTS)(
            lambda rivals: Contest([members[gesture].family for gesture in rivals])
        )

    def findings(self, samples: np.ndarray) -> list[Finding]:
        """The nearest gestures, best first: two, or three in a close call."""
        rows = search.nearest(samples, *self.bank, len(self.members)).tolist()
        found = sorted(
            Finding(distance, gesture, int(entry), distance, *rest)
            for gesture, (entry, distance, *rest) in enumerate(rows)
            if distance < FAR
        )
        close = search.CLOSE_CALL * found[0].distance
        rivals = sorted((f for f in found[:RIVALS] if f.distance <= close), key=lambda f: f.gesture)
        if len(rivals) < 2 or any(self._mirrored[rival.entry] for rival in rivals):
            return found
        contest = self._contest(tuple(rival.gesture for rival in rivals))
        standings = contest.judged(samples, [rival.distance for rival in rivals])
        settled = [Finding(at, *rival[1:]) for at, rival in zip(standings, rivals, strict=True)]
        return sorted(settled + found[len(rivals) :])

    def match(self, samples: np.ndarray, leeway: float = 1.0) -> Match:
        if not self.members:
            return Match(None, (), reason="nothing taught")
        if len(samples) < 2:
            return Match(None, (), reason="not enough tracking")
        found = self.findings(samples)
        ranking = tuple(
            Candidate(self.members[f.gesture].name, f.standing, self.template(f.entry))
            for f in found
        )
        for place, finding in enumerate(found):
            ratio = self.ratio(finding, leeway)
            if ratio <= (CLEAR_RATIO if place else 1) and not _objection(finding):
                name, side = ranking[place].gesture, self.side(finding.entry)
                return Match(name, ranking, score_of(ratio), margin_of(ratio), side=side)
            if finding.vetoed:
                break
        ratio = self.ratio(found[0], leeway)
        reason = self._reason(samples, found[0])
        return Match(None, ranking, score_of(ratio, accepted=False), margin_of(ratio), reason)

    def ratio(self, finding: Finding, leeway: float = 1.0) -> float:
        threshold = leeway * self.members[finding.gesture].threshold
        context = min(search.CONTEXT_SHARE * finding.context, search.MOST_CONTEXT * threshold)
        return (finding.distance - finding.context + context) / threshold

    def template(self, entry: int) -> int:
        return int(self._ids[entry])

    def entry_like(self, other: Judge, entry: int) -> int:
        """Where another judge's entry is among this one's, or -1."""
        same = (self._ids == other._ids[entry]) & (self._mirrored == other._mirrored[entry])
        same &= self.bank.entries["gesture"] >= 0
        return int(same.argmax()) if same.any() else -1

    def side(self, entry: int) -> Side | None:
        member = self.members[self.bank.entries["gesture"][entry]]
        if not member.either_side:
            return None
        return "left" if (member.family.side == "left") != self._mirrored[entry] else "right"

    def _reason(self, samples: np.ndarray, nearest: Finding) -> Reason:
        if nearest.coverage >= search.LEAST_COVERAGE and not hardly_moves(samples):
            if nearest.vetoed:
                return "not a gesture"
            begun = nearest.given_up and self.ratio(nearest) < NEAR_RATIO
            return "unfinished" if begun else "too far"
        # What is left in view hardly moves: a hidden limb may have made the gesture.
        tracked = samples["place"][:, WIDTH:].mean(axis=0)
        least = min(nearest.coverage, *(m.family.channel_shares @ tracked for m in self.members))
        return "not enough tracking" if least < search.LEAST_COVERAGE else "no movement"


def _objection(finding: Finding) -> bool:
    small = finding.size_share < LEAST_SIZE_SHARE
    return finding.vetoed or finding.given_up or small or finding.coverage < search.LEAST_COVERAGE
