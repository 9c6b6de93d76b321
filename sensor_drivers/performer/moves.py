"""The performer's repertoire, as key postures, and the curves through them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sensor_drivers.performer.body import CHANNELS

Key = tuple[float, ...]


class Move(NamedTuple):
    """Keys for some of the body's channels: the share of the move done, then three values.

    A move starts from the posture that the body has and returns to it. A pose ends at its last key.
    """

    seconds: float
    keys: Mapping[str, Sequence[Key]]


def _both(limb: str, *keys: Key) -> dict[str, Sequence[Key]]:
    return {f"{limb}_left": keys, f"{limb}_right": keys}


def _to_and_fro(one: tuple[float, ...], other: tuple[float, ...], turns: int) -> list[Key]:
    shares = np.linspace(0.24, 0.76, turns).tolist()
    ends = [one, other] * turns
    return [(share, x, y, z) for share, (x, y, z) in zip(shares, ends, strict=False)]


_WAVE = [(0.12, 0.16, -0.2, 0.3), *_to_and_fro((0.38, 0.16, 0.16), (0.08, 0.2, 0.2), 5)]
_WAVE.append((0.88, 0.2, -0.22, 0.28))
_CIRCLE = [
    (0.2 + 0.6 * turn, -0.23 * np.sin(2 * np.pi * turn), -0.23 * np.cos(2 * np.pi * turn), 0.38)
    for turn in np.linspace(0, 1, 13).tolist()
]
_OVERHEAD = [(0.45, 0.16, -0.05, 0.36), (1.0, 0.12, 0.5, 0.06)]

MOVES: dict[str, Move] = {
    "swipe_left": Move(
        1.4,
        {
            "wrist_right": [
                (0.27, 0.36, -0.06, 0.3),
                (0.41, 0.03, -0.03, 0.46),
                (0.56, -0.33, -0.07, 0.32),
                (0.78, -0.14, -0.38, 0.25),
            ],
            "chest": [(0.27, 0, 6, 0), (0.56, 0, -9, 0)],
        },
    ),
    "swipe_right": Move(
        1.4,
        {
            "wrist_right": [
                (0.29, -0.3, -0.08, 0.32),
                (0.43, 0.05, -0.03, 0.46),
                (0.58, 0.42, -0.06, 0.27),
                (0.79, 0.26, -0.4, 0.16),
            ],
            "chest": [(0.29, 0, -8, 0), (0.58, 0, 7, 0)],
        },
    ),
    "wave": Move(2.2, {"wrist_right": _WAVE}),
    "wave_both": Move(2.2, _both("wrist", *_WAVE)),
    "raise_left": Move(
        1.7,
        {
            "wrist_left": [
                (0.17, 0.4, -0.35, 0.07),
                (0.28, 0.53, 0.02, 0.07),
                (0.5, 0.24, 0.47, 0.06),
                (0.72, 0.53, 0.02, 0.07),
                (0.83, 0.4, -0.35, 0.07),
            ],
            "chest": [(0.5, 0, 0, 4)],
        },
    ),
    "circle": Move(2.1, {"wrist_right": _CIRCLE}),
    "push": Move(
        1.5,
        {
            "wrist_right": [
                (0.27, 0.05, -0.1, 0.2),
                (0.48, -0.02, 0.0, 0.54),
                (0.7, 0.04, -0.13, 0.25),
            ],
            "chest": [(0.27, -1, 5, 0), (0.48, 5, -12, 0)],
        },
    ),
    "clap": Move(1.8, _both("wrist", *_to_and_fro((0.14, -0.18, 0.33), (-0.15, -0.15, 0.35), 4))),
    "punch_left": Move(
        1.2,
        {
            "wrist_left": [
                (0.28, -0.03, -0.06, 0.2),
                (0.46, -0.1, 0.04, 0.53),
                (0.68, -0.03, -0.08, 0.22),
            ],
            "chest": [(0.28, 0, -6, 0), (0.46, 6, 22, 0)],
            "grip": [(0.15, 1, 0, 0), (0.85, 1, 0, 0)],
        },
    ),
    "kick": Move(
        1.3,
        {
            "ankle_right": [(0.25, 0, 0.24, 0.02), (0.48, 0, 0.55, 0.72), (0.74, 0, 0.22, 0.16)],
            "pelvis": [(0.48, -0.06, -0.01, 0)],
            "chest": [(0.48, -10, 0, 0)],
            **_both("wrist", (0.48, 0.17, -0.46, 0.1)),
        },
    ),
    "jump": Move(
        1.3,
        {
            "pelvis": [(0.27, 0, -0.2, -0.06), (0.51, 0, 0.28, 0), (0.75, 0, -0.15, -0.04)],
            "chest": [(0.27, 22, 0, 0), (0.51, 0, 0, 0), (0.75, 14, 0, 0)],
            **_both("ankle", (0.38, 0, 0, 0), (0.51, 0, 0.31, -0.03), (0.65, 0, 0, 0)),
            **_both("wrist", (0.27, 0.08, -0.48, -0.14), (0.53, 0.14, -0.1, 0.38)),
        },
    ),
    "bow": Move(
        2.0,
        {
            "chest": [(0.45, 55, 0, 0), (0.55, 55, 0, 0)],
            "pelvis": [(0.45, 0, -0.015, -0.1), (0.55, 0, -0.015, -0.1)],
        },
    ),
    "squat": Move(
        2.0,
        {
            "pelvis": [(0.5, 0, -0.4, -0.18)],
            "chest": [(0.5, 28, 0, 0)],
            **_both(
                "wrist", (0.25, 0.03, -0.3, 0.42), (0.5, 0, 0.16, 0.5), (0.75, 0.03, -0.3, 0.42)
            ),
        },
    ),
    "lean_right": Move(1.8, {"chest": [(0.5, 0, 0, 30)], "pelvis": [(0.5, -0.06, -0.01, 0)]}),
}

POSES: dict[str, Move] = {
    "t_pose": Move(0.8, _both("wrist", (0.5, 0.4, -0.35, 0.05), (1.0, 0.54, 0.0, 0.02))),
    "hands_up": Move(0.9, _both("wrist", *_OVERHEAD)),
    "right_hand_up": Move(0.9, {"wrist_right": _OVERHEAD}),
    "hands_on_hips": Move(0.7, _both("wrist", (1.0, 0.03, -0.36, 0.04))),
    "arms_crossed": Move(0.8, _both("wrist", (0.5, -0.06, -0.32, 0.28), (1.0, -0.26, -0.15, 0.17))),
}

# What people do with their hands while they wait.
FIDGETS = (
    Move(1.6, {"wrist_right": [(0.4, 0.05, -0.47, 0.11), (0.6, 0.03, -0.46, 0.09)]}),
    Move(2.6, {"pelvis": [(0.4, 0.05, -0.008, 0), (0.7, 0.04, -0.008, 0)]}),
    Move(2.2, {"chest": [(0.4, 2, 12, 0), (0.6, 1, 10, 1)]}),
    Move(1.8, {"wrist_left": [(0.35, 0.08, -0.45, -0.04), (0.65, 0.06, -0.47, -0.02)]}),
    Move(1.4, {"ankle_left": [(0.5, 0.03, 0.04, 0.04)], "pelvis": [(0.5, 0.03, 0, 0)]}),
)


def varied(move: Move, rng: np.random.Generator, speed: float, size: float, style: float) -> Move:
    """One person's rendering of a move. A `style` of 0 changes only its speed and size."""
    size *= 1 + style * rng.uniform(-0.12, 0.12)
    speed *= 1 + style * rng.uniform(-0.15, 0.15)
    rush = np.clip(style * rng.uniform(-0.04, 0.04), -0.25, 0.25)
    keys = {}
    for channel, original in move.keys.items():
        table = np.array(original, float)
        shares, values = table[:, 0], table[:, 1:]
        shares += rush * np.sin(np.pi * shares)
        if channel.startswith("wrist"):
            # A small wave is made at the same height as a large one.
            centre = values.mean(axis=0)
            values += (values - centre) * (size - 1)
            values += style * (rng.normal(0, 0.015, 3) + rng.normal(0, 0.007, values.shape))
        elif channel != "grip":
            values *= size
        keys[channel] = table.tolist()
    return Move(move.seconds / speed, keys)


def postures(move: Move, start: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The body at each share of a move that begins in the posture `start`."""
    result = np.tile(start, (len(shares), 1, 1))
    for channel, keys in move.keys.items():
        row = CHANNELS[channel]
        back = [] if keys[-1][0] >= 1 else [(1.0, *start[row])]
        table = np.array([(0.0, *start[row]), *keys, *back])
        result[:, row] = _curve(table[:, 0], table[:, 1:], shares)
    return result


def _curve(knots: np.ndarray, values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """A cubic through the values that starts and ends at rest and never overshoots."""
    widths = np.diff(knots)[:, None]
    slopes = np.diff(values, axis=0) / widths
    product = slopes[:-1] * slopes[1:]
    tangents = np.zeros_like(values)
    np.divide(2 * product, slopes[:-1] + slopes[1:], out=tangents[1:-1], where=product > 0)
    piece = (knots.searchsorted(at, "right") - 1).clip(0, len(widths) - 1)
    t = (at - knots[piece])[:, None] / widths[piece]
    bend = t * (1 - t) * ((1 - t) * tangents[piece] - t * tangents[piece + 1])
    return values[piece] + widths[piece] * (t * t * (3 - 2 * t) * slopes[piece] + bend)
