"""A gesture's examples together: the parts that they share, and the threshold that they imply."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gesture_server.recognition.motion import body
from gesture_server.recognition.motion.search import ENTRY, between
from gesture_server.recognition.motion.templates import (
    Parts,
    Template,
    joined,
    moving_parts,
    view_of,
)
from gesture_server.recognition.motion.traces import TRACE, TRIM_END, TRIM_START
from gesture_server.recognition.results import Side

# A threshold is a base, plus a share of how far apart the examples lie, plus more for a brisk
# gesture, which people make less exactly and seldom by accident, and for one tracked noisily.
BASE_THRESHOLD = 0.24
SPREAD_SHARE = 0.6
BRISKNESS_SHARE = 0.58
ROUGHNESS_SHARE = 0.8
GENTLEST_M_S = 1.0
# The spread that is assumed of a single example.
LONE_SPREAD = 0.36
LONE_ROUGHNESS_SHARE = 2.5
MOST_ROUGHNESS = 0.4
MOST_SPREAD = 2.4
# Spread is taken this far down each example's neighbours, since many examples hold twins.
NEAR_SHARE = 0.12
# The outline alone has a limit too, so that examples with a noisy path but a steady place do not
# let in what is made elsewhere.
GATE_BASE = 0.07
GATE_SHARE = 1.5
LONE_OUTLINE_SPREAD = 0.12
# A stroke ends at least this share of its length from where it began.
STROKE_SHARE = 0.6
# Only the latest examples are compared with each other, so that teaching costs the same ever after.
MOST_SIBLINGS = 24
MOST_LEADS = 4
# An unfinished attempt that lies nearer than this to the whole gesture counts as the gesture.
LEAST_DIFFERENCE = 0.25


def traces_of(templates: Sequence[Template], parts: Parts, mirrored: bool = False) -> np.ndarray:
    return joined([template.trace(parts, mirrored) for template in templates], TRACE)


@dataclass(frozen=True, eq=False)
class Family:
    """`templates` are in the order of their ids. A family outlives changes to other gestures."""

    templates: tuple[Template, ...]
    chosen_parts: Parts | None
    timed: bool
    _unfinished: dict[bool, np.ndarray] = field(default_factory=dict)
    # Stands for this family where holding it would keep deleted examples alive.
    identity: object = field(default_factory=object)

    @cached_property
    def parts(self) -> Parts:
        if self.chosen_parts is None:
            return moving_parts(self.templates)
        return body.in_order(self.chosen_parts)

    @cached_property
    def ids(self) -> np.ndarray:
        return np.array([template.id for template in self.templates])

    @cached_property
    def traces(self) -> np.ndarray:
        return traces_of(self.templates, self.parts)

    @cached_property
    def mirrored_traces(self) -> np.ndarray:
        return traces_of(self.templates, body.opposite_parts(self.parts), mirrored=True)

    @cached_property
    def strokes(self) -> np.ndarray:
        """Whether each example goes one way, with no winding or coming back."""
        path = self.traces["path"] * view_of(self.parts)["axes"]
        return np.asarray(
            np.linalg.norm(path[:, -1] - path[:, 0], axis=1) > STROKE_SHARE * self._lengths
        )

    @cached_property
    def _lengths(self) -> np.ndarray:
        steps = np.diff(self.traces["path"] * view_of(self.parts)["axes"], axis=1)
        return np.asarray(np.linalg.norm(steps, axis=2).sum(axis=1))

    def unfinished(self, mirrored: bool) -> np.ndarray:
        """Attempts at the latest examples that are given up, and are not much like the whole."""
        if mirrored not in self._unfinished:
            parts = body.opposite_parts(self.parts) if mirrored else self.parts
            whole = (self.mirrored_traces if mirrored else self.traces)[-MOST_LEADS:]
            leads = zip(self.templates[-MOST_LEADS:], self.strokes[-MOST_LEADS:], strict=True)
            attempts = joined(
                [t.unfinished(parts, mirrored) for t, stroke in leads if not stroke], TRACE
            )
            apart = between(attempts, view_of(parts), whole, False)[:2].sum(axis=0).min(axis=1)
            kept = np.flatnonzero(apart > LEAST_DIFFERENCE).tolist()
            self._unfinished[mirrored] = joined([attempts[at : at + 1] for at in kept], TRACE)
        return self._unfinished[mirrored]

    @cached_property
    def entries(self) -> np.ndarray:
        """What of each example's entry does not depend on the library around it."""
        entries = np.zeros(len(self.templates), ENTRY)
        entries["template"], entries["timed"], entries["stroke"] = (
            self.ids,
            self.timed,
            self.strokes,
        )
        entries["gate"] = self.gate / self.threshold
        entries["leads"][-MOST_LEADS:] = True
        return entries

    @cached_property
    def side(self) -> Side:
        """The side of the body that does most in the examples."""
        lean = [part.endswith("left") - part.endswith("right") for part in body.PARTS]
        return "left" if sum(t.ranges @ lean for t in self.templates) > 0 else "right"

    @cached_property
    def threshold(self) -> float:
        speed = float(self.traces["log_speed"][-MOST_SIBLINGS:].mean())
        briskness = max(speed - math.log(GENTLEST_M_S), 0.0)
        spread = min(self._spreads[0], MOST_SPREAD)
        return (
            BASE_THRESHOLD
            + ROUGHNESS_SHARE * self._roughness
            + SPREAD_SHARE * spread
            + BRISKNESS_SHARE * briskness
        )

    @cached_property
    def _roughness(self) -> float:
        """The log of how much longer the paths are than their sixteen steps show."""
        coarse = self._lengths[-MOST_SIBLINGS:]
        fine = self.traces["length"][-MOST_SIBLINGS:] * (1 - TRIM_START - TRIM_END)
        return float(np.log((fine + 1e-6) / (coarse + 1e-6)).clip(0, MOST_ROUGHNESS).mean())

    @property
    def gate(self) -> float:
        return GATE_BASE + GATE_SHARE * self._spreads[1]

    @cached_property
    def _spreads(self) -> tuple[float, float]:
        """How far an example usually lies from a near one, and its outline from any other."""
        traces = self.traces[-MOST_SIBLINGS:]
        if len(traces) < 2:
            return LONE_SPREAD + LONE_ROUGHNESS_SHARE * self._roughness, LONE_OUTLINE_SPREAD
        outline, steps, _ = between(traces, view_of(self.parts), traces, self.timed)
        whole = np.sort(outline + steps)[:, 1 + int(NEAR_SHARE * (len(traces) - 2))]
        return float(np.median(whole)), float(np.median(np.sort(outline)[:, len(traces) // 2]))

    @cached_property
    def channel_shares(self) -> np.ndarray:
        """How the gesture's movement is shared among the channels."""
        axes = (self.traces["extent"][:, : body.WIDTH] ** 2).sum(axis=0) + 1e-9
        return np.asarray(axes.reshape(-1, 3).sum(axis=1) / axes.sum())

    def distances(self, templates: Sequence[Template]) -> np.ndarray:
        """From each of those to each of this gesture's."""
        queries = traces_of(templates, self.parts)
        return np.asarray(
            between(queries, view_of(self.parts), self.traces, self.timed).sum(axis=0)
        )
