"""One simulated wave, saved the way each kind of recorder would save it."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

from sensor_drivers import JOINTS, Clip
from sensor_drivers.performer import perform

_WAVE = perform("wave", idle=0.1)
WAVE = Clip.from_arrays(JOINTS, np.arange(36) / 30, _WAVE.positions[:36].astype(float).round(4))
OTHER = Clip.from_arrays(JOINTS, WAVE.times, np.tile(WAVE.positions[0] + (1, 0, 0.5), (36, 1, 1)))

V2 = [joint.title().replace("_", "") for joint in JOINTS]
V1 = ["HipCenter", "Spine", "ShoulderCenter", *V2[3:20]]
V1_ROWS = [0, 1, 20, *range(3, 20)]
_ARM = ("CLAVICLE", "SHOULDER", "ELBOW", "WRIST", "HAND", "HANDTIP", "THUMB")
AZURE = [
    *("PELVIS", "SPINE_NAVEL", "SPINE_CHEST", "NECK"),
    *(f"{part}_{side}" for side in ("LEFT", "RIGHT") for part in _ARM),
    *(joint.upper() for joint in JOINTS[12:20]),
    *("HEAD", "NOSE", "EYE_LEFT", "EAR_LEFT", "EYE_RIGHT", "EAR_RIGHT"),
]
AZURE_ROWS = [0, 1, 20, 2, 20, *range(4, 8), 21, 22, 20, *range(8, 12), 23, 24, *range(12, 20)]
AZURE_ROWS += [3] * 6
AZURE_POSITIONS = WAVE.positions[:, AZURE_ROWS] * (-1000, -1000, 1000)
MSR_ROWS = [4, 8, 20, 1, 12, 16, 0, 5, 9, 6, 10, 7, 11, 13, 17, 14, 18, 15, 19, 3]


def assert_is_wave(clip, joints=25, wave=WAVE):
    seen = clip.confidence.all(axis=0)
    assert seen.sum() == joints
    np.testing.assert_allclose(clip.times - clip.times[0], wave.times, atol=1.1e-3)
    np.testing.assert_allclose(clip.positions[:, seen], wave.positions[:, seen], atol=2e-4)


def decimal(value):
    return f"{value:.4f}"


def wide(positions=WAVE.positions, names=V2, heading="{}_{}", **before):
    """Rows of cells. Each keyword is a column to put first."""
    header = [*before, *(heading.format(name, axis) for name in names for axis in "XYZ")]
    return [header] + [
        [*(str(column[row]) for column in before.values()), *map(decimal, frame.ravel())]
        for row, frame in enumerate(positions)
    ]


def long(names=V2, positions=WAVE.positions, times=WAVE.times, body="7"):
    return [["Timestamp", "BodyID", "JointType", "Position.X", "Position.Y", "Position.Z"]] + [
        [str(time), body, str(name), *map(decimal, point)]
        for time, frame in zip(times, positions, strict=True)
        for name, point in zip(names, frame, strict=True)
    ]


def points(pattern="{} {} {}"):
    cells = [[pattern.format(*map(decimal, point)) for point in frame] for frame in WAVE.positions]
    return [V2, *cells]


def text(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def msr(clip=WAVE):
    return text(
        [list(map(decimal, row)) for row in clip.skeletons[:, MSR_ROWS].reshape(-1, 4)], " "
    )


def ntu(people):
    lines = [str(len(WAVE))]
    for frame in range(len(WAVE)):
        lines.append(str(len(people)))
        for body_id, clip in people.items():
            lines += [f"{body_id} 0 1 2 1 3 0 0.1 -0.2 2", "25"]
            lines += [f"{x} {y} {z} 250 200 900 500 0 0 1 0 2" for x, y, z in clip.positions[frame]]
    return "\n".join(lines) + "\n"


def kinectron_joints(points, **fields):
    return [{"cameraX": x, "cameraY": y, "cameraZ": z, **fields} for x, y, z in points.tolist()]


def kinectron(people):
    """One body an item, as Kinectron 0.x records tracked bodies."""
    return json.dumps(
        [
            {
                "trackingId": body_id,
                "tracked": True,
                "leftHandState": 2,
                "rightHandState": 4,
                "joints": kinectron_joints(clip.positions[frame]),
                "record_timestamp": round(1000 * time) + later,
            }
            for frame, time in enumerate(WAVE.times)
            for later, (body_id, clip) in enumerate(people.items())
        ]
    )


# Collar, shoulder, elbow, wrist, hip, knee and ankle. {S} is Left or Right, and {s} is l or r.
RIGS = {
    "mixamo": ("mixamorig:{S}%s", "Shoulder Arm ForeArm Hand UpLeg Leg Foot"),
    "daz": ("{s}%s", "Collar Shldr ForeArm Hand Thigh Shin Foot"),
    "acclaim": ("{s}%s", "clavicle humerus radius wrist femur tibia foot"),
    "biovision": ("{S}%s", "Collar Shoulder Elbow Wrist Hip Knee Ankle"),
    "blender": ("%s.{s}", "shoulder upper_arm forearm hand thigh shin foot"),
    "motive": ("Actor_{s}%s", "Shoulder UArm FArm Hand Thigh Shin Foot"),
    "biped": ("Bip01 {s} %s", "Clavicle UpperArm Forearm Hand Thigh Calf Foot"),
}


def bvh(hips, right_arm, rig="mixamo", scale=1.0, frame_time=1 / 30):
    """A T pose in centimetres that faces +z, given the hips' path and one arm's Z X Y angles."""

    def chain(names, offsets, side):
        offset = " ".join(str(scale * v) for v in np.multiply(offsets[0], (side, 1, 1)))
        if not names:
            return f"End Site\n{{\nOFFSET {offset}\n}}\n"
        word = "Left" if side > 0 else "Right"
        return (
            f"JOINT {names[0].format(S=word, s=word[0].lower())}\n{{\nOFFSET {offset}\n"
            f"CHANNELS 3 Zrotation Xrotation Yrotation\n{chain(names[1:], offsets[1:], side)}}}\n"
        )

    bones = [RIGS[rig][0] % bone for bone in RIGS[rig][1].split()]
    arm = [(4, 46, 0), (13, 0, 0), (27, 0, 0), (24, 0, 0), (16, 0, 0)]
    leg = [(9, 0, 0), (0, -40, 0), (0, -40, 0), (0, -6, 12)]
    tree = "".join(chain(bones[:4], arm, side) for side in (-1, 1))
    tree += "".join(chain(bones[4:], leg, side) for side in (-1, 1))
    tree += chain(["Head"], [(0, 58, 0), (0, 18, 0)], 1)
    motion = np.zeros((len(hips), 3 + 3 * 15))
    motion[:, :3], motion[:, 6:9] = np.multiply(hips, scale), right_arm
    return (
        f"HIERARCHY\nROOT Hips\n{{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n"
        f"{tree}}}\nMOTION\nFrames: {len(hips)}\nFrame Time: {frame_time}\n"
    ) + text([list(map(decimal, row)) for row in motion], " ")


def bvh_arm(angles):
    """Where those angles put the right wrist, from its shoulder, in Kinect space."""
    return Rotation.from_euler("ZXY", angles, degrees=True).apply((-0.51, 0, 0)) * (-1, 1, -1)
