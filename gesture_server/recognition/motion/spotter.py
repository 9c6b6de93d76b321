"""Following one body: the kernels' state, and the events that come of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gesture_server.recognition.motion import beginnings, pauses, spotting, track
from gesture_server.recognition.motion.judging import Judge
from gesture_server.recognition.motion.spans import STATE
from gesture_server.recognition.motion.spotting import MOST_WAITING
from gesture_server.recognition.results import Event, Nearness
from gesture_server.recognition.scores import margin_of, score_of

if TYPE_CHECKING:
    from gesture_server.recognition.matcher import Matcher

# A movement that undoes a stroke is a return if it follows at once, or soon and slower.
PROMPT_RETURN_S = 0.5
LATE_RETURN_S = 1.5
RETURN_SPEED_SHARE = 0.75
# A movement that fired nothing is reported once it begins no gesture, or after this long.
LONGEST_DOUBT_S = 3.0
RECHECK_S = 0.15


class _Stroke(NamedTuple):
    """An event that left its parts somewhere else."""

    end: float
    shift: np.ndarray
    speed: float


class MotionSpotter:
    def __init__(self, judge: Judge, mask_threshold: float) -> None:
        self._states = np.zeros(1, STATE)
        self._state = self._states[0]
        self._state["mask"] = mask_threshold
        self._state["looked"] = self._state["claimed"] = -track.NEVER
        self._rows = np.empty(track.LIVE_ROWS, track.ROW)
        self._samples = np.empty(track.LIVE_ROWS, track.SAMPLE)
        self._matches = np.zeros(spotting.MATCH_SLOTS, spotting.MATCH)
        self._time = self._explained = self._rechecked = -math.inf
        self._unexplained: tuple[float, float] | None = None
        self._stroke: _Stroke | None = None
        self._adopt(judge)

    def use(self, matcher: Matcher) -> None:
        judge: Judge = matcher.judge  # type: ignore[attr-defined]
        if judge is self._judge:
            return
        # A waiting match outlives the change if its template does.
        waiting = self._matches[: self._state["waiting"]]
        waiting["entry"] = [judge.entry_like(self._judge, entry) for entry in waiting["entry"]]
        kept = waiting[waiting["entry"] >= 0]
        kept["gesture"] = judge.bank.entries["gesture"][kept["entry"]]
        self._matches[: len(kept)], self._state["waiting"] = kept, len(kept)
        self._adopt(judge)

    def push(self, time: float, skeleton: np.ndarray) -> Sequence[Event]:
        self._time = time = float(time)
        news = spotting.push(*self._arrays, time, skeleton)
        if not (news or self._unexplained):
            return ()
        events = self._fire(self._matches[MOST_WAITING:][: self._state["settled"]])
        if news & spotting.PAUSED:
            events += self._note_movement()
        if self._unexplained and not self._in_doubt(self._unexplained[1]):
            events += self._explain()
        return events

    def finish(self) -> Sequence[Event]:
        events = self._fire(self._matches[: self._state["waiting"]])
        self._state["waiting"] = 0
        if pauses.close(self._state["movement"], self._samples, int(self._state["count"])):
            events += self._note_movement()
        return events + self._explain()

    def nearness(self) -> Sequence[Nearness]:
        return [
            Nearness(member.name, score_of(ratio), share)
            for member, (ratio, share) in zip(
                self._judge.members, self._fits().tolist(), strict=True
            )
        ]

    def _adopt(self, judge: Judge) -> None:
        self._judge = judge
        self._arrays = (self._states, self._rows, self._samples, self._matches, *judge.bank)

    def _fits(self) -> np.ndarray:
        judge = self._judge
        return beginnings.under_way(self._states, self._samples, *judge.bank, len(judge.members))

    def _span(self, start: float, end: float) -> np.ndarray:
        times = self._samples["time"][: self._state["count"]]
        return self._samples[times.searchsorted(start) : times.searchsorted(end, "right")]

    def _fire(self, matches: np.ndarray) -> list[Event]:
        events = []
        for entry, gesture, _, start, end, _, ratio, _, vetoed in matches.tolist():
            self._explained = max(self._explained, end)
            if self._unexplained and start < self._unexplained[1]:
                self._unexplained = None
            judge, span = self._judge, self._span(start, end)
            if len(span) < 2 or self._is_return(span, entry):
                continue
            name = judge.members[gesture].name
            events.append(
                Event(
                    "unrecognized" if vetoed else "gesture",
                    start,
                    end,
                    self._time,
                    None if vetoed else name,
                    score_of(ratio, accepted=not vetoed),
                    name,
                    judge.template(entry),
                    margin_of(ratio),
                    "not a gesture" if vetoed else None,
                    None if vetoed else judge.side(entry),
                )
            )
        return events

    def _is_return(self, span: np.ndarray, entry: int) -> bool:
        """Whether this only undoes the stroke before. If not, it may be a stroke itself."""
        stroke, self._stroke = self._stroke, None
        views, entries, _ = self._judge.bank
        if not entries["stroke"][entry]:
            return False
        shift = (span["place"][-1] - span["place"][0]) * views["axes"][entries["in_view"][entry]]
        start, end = span["time"][[0, -1]].tolist()
        length = float(np.linalg.norm(shift))
        if stroke and np.linalg.norm(shift + stroke.shift) < 0.5 * length:
            slower = length / (end - start) < RETURN_SPEED_SHARE * stroke.speed
            if start - stroke.end < (LATE_RETURN_S if slower else PROMPT_RETURN_S):
                return True
        self._stroke = _Stroke(end, shift, length / (end - start))
        return False

    def _note_movement(self) -> list[Event]:
        movement = self._state["movement"]
        start, end = float(movement["start"]), float(movement["end"])
        if start <= self._explained:
            return []
        events = self._explain()
        self._unexplained = start, end
        return events

    def _in_doubt(self, since: float) -> bool:
        """Whether a movement that has paused may yet turn out to be part of a gesture."""
        if self._state["waiting"] or self._time - self._rechecked < RECHECK_S:
            return True
        self._rechecked = self._time
        ratios, shares = self._fits().T
        return self._time - since < LONGEST_DOUBT_S and bool(((ratios <= 1) & (shares < 1)).any())

    def _explain(self) -> list[Event]:
        """The event for a movement in which nothing fired."""
        if not self._unexplained:
            return []
        (start, end), self._unexplained = self._unexplained, None
        match = self._judge.match(self._span(start, end))
        nearest, _, template = match.ranking[0] if match.ranking else (None, None, None)
        # The movement may fit as a whole and still have failed a stream's stricter tests.
        margin = None if match.margin is None else match.margin if match.reason else 0.0
        score = min(match.score, score_of(1, accepted=False))
        found = (score, nearest, template, margin, match.reason or "too far")
        return [Event("unrecognized", start, end, self._time, None, *found)]
