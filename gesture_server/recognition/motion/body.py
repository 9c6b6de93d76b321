"""The body as the matcher sees it: twelve channels of three numbers, grouped into parts.

A channel is a vector in the body's own frame (x right, y up, z backwards), in metres on a body of
standard size. Each limb is measured from its own root, so hiding one leaves the others as they are.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from sensor_drivers.skeleton import BODY_PARTS, BodyPart, joint_indices

# Each point: its joint, the joint that stands in where a source lacks it, and its place at rest.
_POINTS = (
    ("shoulder_left", "spine_shoulder", (-0.18, 0.0, 0.0)),
    ("shoulder_right", "spine_shoulder", (0.18, 0.0, 0.0)),
    ("hip_left", "spine_base", (-0.08, -0.48, 0.0)),
    ("hip_right", "spine_base", (0.08, -0.48, 0.0)),
    ("head", "neck", (0.0, 0.26, 0.0)),
    ("elbow_left", "elbow_left", (-0.23, -0.27, 0.0)),
    ("wrist_left", "hand_left", (-0.24, -0.51, -0.05)),
    ("elbow_right", "elbow_right", (0.23, -0.27, 0.0)),
    ("wrist_right", "hand_right", (0.24, -0.51, -0.05)),
    ("knee_left", "knee_left", (-0.1, -0.9, 0.0)),
    ("ankle_left", "foot_left", (-0.1, -1.28, 0.03)),
    ("knee_right", "knee_right", (0.1, -0.9, 0.0)),
    ("ankle_right", "foot_right", (0.1, -1.28, 0.03)),
)
POINTS = len(_POINTS)
TRUNK_POINTS = 5
JOINT_OF = np.array(joint_indices(point[0] for point in _POINTS))
STAND_IN = np.array(joint_indices(point[1] for point in _POINTS))
AT_REST = np.array([point[2] for point in _POINTS], np.float32)
BONES = np.array(
    [(0, 1), (0, 2), (1, 3), (0, 5), (5, 6), (1, 7), (7, 8), (2, 9), (9, 10), (3, 11), (11, 12)]
)
BONE_METRES = np.linalg.norm(AT_REST[BONES[:, 0]] - AT_REST[BONES[:, 1]], axis=1)

# The first channels run from the middle of two points to the middle of two others.
CHANNEL_ENDS = np.array(
    [
        *((0, 0, 5, 5), (0, 0, 6, 6), (1, 1, 7, 7), (1, 1, 8, 8)),
        *((2, 2, 9, 9), (2, 2, 10, 10), (3, 3, 11, 11), (3, 3, 12, 12)),
        (0, 1, 4, 4),
        (0, 1, 2, 3),
    ]
)
# The last two add up how far the body has travelled and turned, so only their changes have meaning.
TRAVEL, TURN = 10, 11
CHANNELS = 12
WIDTH = 3 * CHANNELS

PARTS: tuple[BodyPart, ...] = tuple(BODY_PARTS)
_CHANNELS_OF: dict[BodyPart, tuple[int, ...]] = {
    "arm_left": (0, 1),
    "arm_right": (2, 3),
    "leg_left": (4, 5),
    "leg_right": (6, 7),
    "head": (8,),
    "torso": (9, TRAVEL, TURN),
}
PART_CHANNELS = np.array([np.isin(range(CHANNELS), _CHANNELS_OF[part]) for part in PARTS])


def channel_mask(parts: Iterable[BodyPart]) -> np.ndarray:
    return PART_CHANNELS[[PARTS.index(part) for part in parts]].any(axis=0)
