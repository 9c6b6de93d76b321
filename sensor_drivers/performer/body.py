"""A jointed body with fixed bone lengths, placed by inverse kinematics.

A posture is one row of three numbers for each of `CHANNELS`. Lengths are metres on a person of
`MODEL_HEIGHT`, along (outward or right, up, forward), and angles are degrees.
"""

from __future__ import annotations

import numpy as np

from sensor_drivers.skeleton import JOINT_INDEX, JOINTS

MODEL_HEIGHT = 1.75
SENSOR_HEIGHT = 1.0
FLOOR = (0.0, 1.0, 0.0, SENSOR_HEIGHT)

_STANDING = {
    "wrist_left": (0.06, -0.525, 0.06),  # From the shoulder, turning with the chest.
    "wrist_right": (0.06, -0.525, 0.06),
    "ankle_left": (0.0, 0.0, 0.0),  # From where it stands.
    "ankle_right": (0.0, 0.0, 0.0),
    "pelvis": (0.0, 0.0, 0.0),
    "chest": (0.0, 0.0, 0.0),  # Lean forward, twist to the right, tilt to the right.
    "grip": (0.0, 0.0, 0.0),  # Left, right, unused. A hand is closed above one half.
    "place": (0.0, 0.0, 0.0),  # The room's x and z, and the turn to the person's right.
}
CHANNELS = {name: row for row, name in enumerate(_STANDING)}
STANDING = np.array(list(_STANDING.values()))

_UPPER_ARM, _FOREARM, _THIGH, _SHIN = 0.29, 0.255, 0.43, 0.42
_PELVIS_HEIGHT, _ANKLE_HEIGHT = 0.965, 0.08
_UP = np.array([0.0, 1.0, 0.0])


def joint_positions(postures: np.ndarray, height: float) -> np.ndarray:
    """(T, 25, 3) positions in camera space, for (T, channels, 3) postures."""
    channel = {name: postures[:, row] for name, row in CHANNELS.items()}
    chest = _rotation(channel["chest"])
    waist = _rotation(channel["chest"] * (0.7, 0.4, 0.5))
    base = channel["pelvis"] + _PELVIS_HEIGHT * _UP
    middle = base + waist @ (0.0, 0.27, -0.005)
    top = middle + chest @ (0.0, 0.215, 0.0)
    joints = {
        "spine_base": base,
        "spine_mid": middle,
        "spine_shoulder": top,
        "neck": top + chest @ (0.0, 0.07, 0.005),
        "head": top + chest @ (0.0, 0.2, 0.025),
    }
    for side, outward in (("left", np.array([-1, 1, 1])), ("right", np.ones(3))):
        for name, offset in _arm(channel[f"wrist_{side}"]).items():
            joints[f"{name}_{side}"] = top + np.einsum("tij,tj->ti", chest, offset * outward)
        for name, position in _leg(base * outward, channel[f"ankle_{side}"]).items():
            joints[f"{name}_{side}"] = position * outward

    local = np.empty((len(postures), len(JOINTS), 3))
    for name, position in joints.items():
        local[:, JOINT_INDEX[name]] = position
    x, z, turn = channel["place"].T
    heading = _rotation(np.outer(turn, _UP)) * (height / MODEL_HEIGHT)
    heading[:, 2] *= -1  # Someone who faces the sensor looks along -z.
    feet = np.stack([x, np.full_like(x, -SENSOR_HEIGHT), z], axis=1)
    return local @ heading.transpose(0, 2, 1) + feet[:, None]


def _arm(reach: np.ndarray) -> dict[str, np.ndarray]:
    """A right arm's joints, from the top of the spine."""
    shoulder = np.broadcast_to((0.18, -0.035, 0.0), reach.shape)
    # The elbow hangs behind a low hand and swings out under a high one.
    raised = np.clip(reach[:, 1:2] / 0.4 + 0.7, 0, 1)
    towards = (1 - raised) * (0.45, -0.35, -1.0) + raised * (0.75, -1.0, -0.15)
    elbow, wrist = _bend(shoulder, reach, _UPPER_ARM, _FOREARM, towards)
    forearm = (wrist - elbow) / _FOREARM
    fingers = _unit(forearm + 0.35 * raised * _UP)
    across = _unit(np.cross(fingers, np.cross((-1.0, 0.0, 0.6), fingers)))
    return {
        "shoulder": shoulder,
        "elbow": elbow,
        "wrist": wrist,
        "hand": wrist + 0.07 * fingers,
        "hand_tip": wrist + 0.15 * fingers,
        "thumb": wrist + 0.08 * fingers + 0.045 * across,
    }


def _leg(base: np.ndarray, step: np.ndarray) -> dict[str, np.ndarray]:
    """A right leg's joints, from the floor under the body."""
    hip = base + np.array([0.085, -0.04, 0.0])
    reach = step + np.array([0.115, _ANKLE_HEIGHT, -0.01]) - hip
    knee, ankle = _bend(hip, reach, _THIGH, _SHIN, np.array([0.15, 0.35, 1.0]))
    foot = ankle + np.array([0.025, -0.055, 0.12])
    return {"hip": hip, "knee": knee, "ankle": ankle, "foot": foot}


def _bend(
    root: np.ndarray, reach: np.ndarray, upper: float, lower: float, towards: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The middle and end of a two-bone limb that gets as near to `root + reach` as it can."""
    length = np.linalg.norm(reach, axis=1, keepdims=True).clip(0.1, 0.997 * (upper + lower))
    along = _unit(reach)
    sideways = _unit(towards - along * (towards * along).sum(axis=1, keepdims=True))
    run = (upper**2 - lower**2 + length**2) / (2 * length)
    return root + run * along + np.sqrt(upper**2 - run**2) * sideways, root + length * along


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _rotation(degrees: np.ndarray) -> np.ndarray:
    """(T, 3, 3) matrices for (T, 3) angles of lean, twist and tilt."""
    turns = np.tile(np.eye(3), (3, len(degrees), 1, 1))
    planes = ((1, 2), (2, 0), (1, 0))
    for turn, angle, (a, b) in zip(turns, np.radians(degrees).T, planes, strict=True):
        turn[:, a, a] = turn[:, b, b] = np.cos(angle)
        turn[:, b, a] = np.sin(angle)
        turn[:, a, b] = -turn[:, b, a]
    return turns[1] @ turns[0] @ turns[2]
