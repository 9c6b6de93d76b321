import numpy as np
import pytest

from tests.sensor_drivers.formats.samples import RIGS, bvh, bvh_arm

STILL = np.tile((0, 90, 0), (40, 1))
ANGLES = np.linspace((60, 10, -20), (-40, 50, 70), 40)


@pytest.mark.parametrize("rig", RIGS)
def test_each_rig_gives_the_same_body_facing_the_sensor(read, rig):
    clip = read(bvh(STILL, ANGLES, rig), "take.bvh").clip()
    arm = clip.joint("wrist_right") - clip.joint("shoulder_right")
    np.testing.assert_allclose(arm, bvh_arm(ANGLES), atol=1e-4)
    expected = {
        "shoulder_right": (0.17, 0.46, 0),
        "elbow_left": (-0.44, 0.46, 0),
        "knee_left": (-0.09, -0.4, 0),
        "foot_right": (0.09, -0.86, -0.12),
        "head": (0, 0.67, 0),
    }
    for joint, place in expected.items():
        np.testing.assert_allclose(
            (clip.joint(joint) - clip.joint("spine_base"))[0], place, atol=1e-4
        )
    assert clip.seconds == pytest.approx(39 / 30)
    assert clip.positions[clip.confidence > 0, 2].min() > 1.9


@pytest.mark.parametrize("scale", [0.01, 0.18, 10])
def test_any_unit_gives_a_human_size(read, scale):
    recording = read(bvh(STILL, ANGLES, scale=scale), "take.bvh")
    assert np.ptp(recording.clip().positions[0, recording.clip().confidence[0] > 0, 1]) == (
        pytest.approx(1.53, abs=0.05)
    )
    assert "--units" in recording.notes[0]


@pytest.mark.parametrize("posed", [1, 4])
def test_a_calibration_pose_is_left_out(read, posed):
    angles = np.vstack((np.linspace((0, 0, 0), ANGLES[0], posed + 1)[:-1], ANGLES[:-posed]))
    recording = read(bvh(STILL, angles), "take.bvh")
    assert len(recording.clip()) == 40 - posed
    assert "calibration" in recording.notes[-1]


def test_a_movement_that_starts_from_a_t_pose_is_whole(read):
    assert len(read(bvh(STILL, np.linspace((0, 0, 0), (80, 0, 0), 40)), "take.bvh").clip()) == 40


@pytest.mark.parametrize(("fps", "declared"), [(120, 30), (120, 120), (30, 30)])
def test_a_jump_shows_a_wrongly_declared_rate(read, fps, declared):
    times = np.arange(2 * fps) / fps
    hips = np.outer(90 + np.maximum(40 - 981 / 2 * (times - 1) ** 2, 0), (0, 1, 0))
    recording = read(bvh(hips, ANGLES[0], frame_time=1 / declared), "take.bvh")
    np.testing.assert_allclose(recording.times, times)
    assert ("--fps" in recording.notes[-1]) == (fps != declared)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("MOTION", "", "no MOTION"),
        ("Xrotation", "Wrotation", "CHANNELS of"),
        ("}\nMOTION", "MOTION", "incomplete"),
        ("}\nMOTION", "}\nROOT Two\n{\n}\nMOTION", "several skeletons"),
        ("mixamorig:", "bone", "no bone is named as shoulder_left"),
        ("60.0000 ", "", r"line \d+ has 47 values"),
        ("Time: 0.0", "Time: -0.0", "--fps"),
    ],
)
def test_refusals(read, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        read(bvh(STILL, ANGLES).replace(old, new), "take.bvh")
