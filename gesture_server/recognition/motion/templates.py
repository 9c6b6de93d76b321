"""A taught example, and the parts that its movement is in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from gesture_server.recognition.motion import body
from gesture_server.recognition.motion.body import CHANNELS, PARTS, WIDTH
from gesture_server.recognition.motion.search import traced
from gesture_server.recognition.motion.traces import (
    NO_LENGTH_M,
    STEPS,
    TRACE,
    TRIMMED_TIME_SHARE,
    VIEW,
)
from gesture_server.recognition.motion.track import BRIDGED_S, SAMPLE
from sensor_drivers.skeleton import BodyPart

Parts = tuple[BodyPart, ...]

# A part matters when it ranges at least this share as far as the part that ranges farthest.
PART_SHARE = 0.5
# Legs and torso have less reach than arms, so their range counts for more.
# Travel has no natural limit, and past this it would leave no other part any say.
MOST_TRAVEL_M = 0.19
LEG_SHARE = 1.75
TORSO_SHARE = 1.8
# After how many steps an attempt is given up, and whether the parts then go back.
GIVING_UP = ((6, True), (9, True), (9, False))
BACK_S = 0.7
# Weights of channels, beside a hand's 1.
ELBOW_WEIGHT = 1.2
LEG_WEIGHT = 0.75
TRAVEL_WEIGHT = 2.3


def joined(arrays: Sequence[np.ndarray], dtype: np.dtype) -> np.ndarray:
    """As `np.concatenate`, which would copy records field by field, and on whole cache lines."""
    pieces = [array.view(np.uint8) for array in arrays]
    size = sum(map(len, pieces))
    room = np.empty(size + 64, np.uint8)
    room = room[-room.ctypes.data % 64 :][:size]
    return (np.concatenate(pieces, out=room) if pieces else room).view(dtype)


@cache
def view_of(parts: Parts) -> np.ndarray:
    """An array of one view, with no templates in it."""
    view = np.zeros(1, VIEW)
    channels = body.channel_mask(parts)
    used = np.flatnonzero(channels.repeat(3))
    arm = np.array([ELBOW_WEIGHT, 1])
    leg = arm * LEG_WEIGHT
    weights = channels * np.r_[arm, arm, leg, leg, 1, 1, TRAVEL_WEIGHT, 1]
    view["channels"][0, :CHANNELS] = weights**2
    view["axes"][0, :WIDTH] = weights.repeat(3)
    view["within"][0, used] = 1
    view["used"][0, : len(used)] = used
    view["width"] = len(used)
    view["parts"] = sum(1 << PARTS.index(part) for part in parts)
    return view


@dataclass(frozen=True, eq=False)
class Template:
    id: int
    gesture: str | None
    samples: np.ndarray
    _traces: dict[tuple[Parts, bool], np.ndarray] = field(default_factory=dict)
    _unfinished: dict[tuple[Parts, bool], np.ndarray] = field(default_factory=dict)

    def trace(self, parts: Parts, mirrored: bool = False) -> np.ndarray:
        """An array of one trace, of the example or of its mirror image."""
        if (parts, mirrored) not in self._traces:
            samples = _mirrored(self.samples) if mirrored else self.samples
            self._traces[parts, mirrored] = traced(samples, view_of(parts))
        return self._traces[parts, mirrored]

    def unfinished(self, parts: Parts, mirrored: bool) -> np.ndarray:
        """Traces of the example given up part way: left there, or brought straight back."""
        if (parts, mirrored) not in self._unfinished:
            samples = _mirrored(self.samples) if mirrored else self.samples
            clock, traces = self.trace(parts, mirrored)["clock"][0], []
            for step, back in GIVING_UP:
                begun = samples[: max(samples["time"].searchsorted(clock[step]), 2)]
                traces.append(traced(_brought_back(begun) if back else begun, view_of(parts)))
            self._unfinished[parts, mirrored] = joined(traces, TRACE)
        return self._unfinished[parts, mirrored]

    def span(self, parts: Parts) -> tuple[float, float]:
        """When the movement starts and ends, without its idle ends."""
        times, trace = self.samples["time"], self.trace(parts)[0]
        if trace["length"] < 2 * NO_LENGTH_M:
            return float(times[0]), float(times[-1])
        start, end = trace["clock"][[0, STEPS]]
        margin = (end - start) * TRIMMED_TIME_SHARE
        return float(max(start - margin, times[0])), float(min(end + margin, times[-1]))

    def tracked_share(self, parts: Parts) -> float:
        """Of the time and the parts' movement, how much the sensor saw or could be bridged."""
        start, end = self.span(parts)
        samples = self.samples[(self.samples["time"] >= start) & (self.samples["time"] <= end)]
        if len(samples) < 2:
            return 0.0
        place = samples["place"]
        movement = place[:, :WIDTH].var(axis=0).reshape(CHANNELS, 3).sum(axis=1) + 1e-6
        weights = movement * body.channel_mask(parts)
        absent = np.diff(samples["time"])
        present = 1 - absent[absent > BRIDGED_S].sum() / absent.sum()
        return float(present * np.average(place[:, WIDTH:].mean(axis=0), weights=weights))

    @cached_property
    def ranges(self) -> np.ndarray:
        """How far each part ranges: the deviation along the path of its liveliest channel."""
        path = traced(self.samples, view_of(PARTS))["path"][0, :, :WIDTH]
        channels = np.sqrt(path.var(axis=0).reshape(CHANNELS, 3).sum(axis=1))
        channels[body.TRAVEL] = min(channels[body.TRAVEL], MOST_TRAVEL_M)
        return np.asarray((channels * body.PART_CHANNELS).max(axis=1))


def moving_parts(templates: Sequence[Template]) -> Parts:
    reach = (1, TORSO_SHARE, 1, 1, LEG_SHARE, LEG_SHARE)
    ranges = np.array([template.ranges for template in templates]) * reach + 1e-9
    shares = (ranges / ranges.max(axis=1, keepdims=True)).mean(axis=0)
    matter = shares >= PART_SHARE * shares.max()
    return tuple(part for part, matters in zip(PARTS, matter, strict=True) if matters)


def _brought_back(samples: np.ndarray) -> np.ndarray:
    way = samples["place"][0] - samples["place"][-1]
    eased = (1 - np.cos(np.linspace(0, np.pi, 13))) / 2
    back = np.zeros(12, SAMPLE)
    back["time"] = samples["time"][-1] + np.linspace(0, BACK_S, 13)[1:]
    back["place"] = samples["place"][-1] + np.outer(eased[1:], way)
    squares = (way[:WIDTH] ** 2).reshape(CHANNELS, 3).sum(axis=1)
    back["energy"][:, :CHANNELS] = np.outer((np.diff(eased) * 12 / BACK_S) ** 2, squares)
    return joined([samples, back], SAMPLE)


def _mirrored(samples: np.ndarray) -> np.ndarray:
    image, opposite = samples.copy(), body.OPPOSITE_CHANNEL
    channels = samples["place"][:, :WIDTH].reshape(-1, CHANNELS, 3)
    image["place"][:, :WIDTH] = (channels[:, opposite] * body.MIRROR_SIGNS).reshape(-1, WIDTH)
    image["place"][:, WIDTH:] = samples["place"][:, WIDTH + opposite]
    image["energy"][:, :CHANNELS] = samples["energy"][:, opposite]
    return image
