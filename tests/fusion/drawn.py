"""Depth for the simulated performer: balls along its bones, seen by a pinhole camera."""

from dataclasses import replace
from functools import cache

import numpy as np

from sensor_drivers.performer import perform
from sensor_drivers.skeleton import joint_indices

LIMBS = [
    (("head", "spine_shoulder"), 0.09),
    (("spine_shoulder", "spine_base"), 0.16),
    *(
        ([f"{joint}_{side}" for joint in chain], radius)
        for side in ("left", "right")
        for chain, radius in [
            (("shoulder", "elbow", "hand"), 0.05),
            (("hip", "knee", "ankle"), 0.07),
        ]
    ),
]


def with_depth(clip, height=120):
    focal, width = 0.9 * height, height * 4 // 3
    depth = np.full((len(clip), height, width), np.inf)
    frames = np.arange(len(clip))[:, None, None]
    for names, radius in LIMBS:
        chain = clip.positions[:, joint_indices(names)]
        balls = np.linspace(chain[:, :-1], chain[:, 1:], 8).transpose(1, 0, 2, 3)
        x, y, z = balls.reshape(len(clip), -1, 3, 1).transpose(2, 0, 1, 3)
        reach = focal * radius / np.median(z)
        offsets = np.mgrid[-30:31, -30:31].reshape(2, -1)
        down, across = offsets[:, np.hypot(*offsets) <= reach]
        rows = np.rint(height / 2 - focal * y / z + down).clip(0, height - 1).astype(int)
        columns = np.rint(width / 2 + focal * x / z + across).clip(0, width - 1).astype(int)
        np.minimum.at(depth, (frames, rows, columns), 1000 * (z - radius))
    return replace(clip, depth=np.nan_to_num(depth, posinf=0).astype(np.uint16))


@cache
def filmed(move, seed=0, height=120, **options):
    return with_depth(perform(move, seed, **options), height)


def disguised(move, seed=0, **options):
    """The depth of `move`, under a skeleton that is the same wave whatever the move."""
    skeleton, film = perform("wave", seed), filmed(move, seed, **options).depth
    frames = np.linspace(0, len(film) - 1, len(skeleton)).astype(int)
    return replace(skeleton, depth=film[frames])
