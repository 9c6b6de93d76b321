import time

import numpy as np
import pytest

from sensor_drivers.driver import DriverOptions
from sensor_drivers.performer import (
    DEMO_MOVES,
    FLOOR,
    MOVES,
    POSES,
    DemoDriver,
    Scene,
    demo_examples,
    merge,
    perform,
)
from sensor_drivers.skeleton import JOINT_INDEX, mirrored

BONES = [
    ("spine_base", "spine_mid"),
    ("shoulder_left", "shoulder_right"),
    ("shoulder_right", "elbow_right"),
    ("elbow_left", "wrist_left"),
    ("hip_left", "knee_left"),
    ("knee_right", "ankle_right"),
]


def whole_repertoire():
    scene = Scene(3, noise=0, facing=20)
    for move in MOVES:
        scene.move(move).move(move, mirror=True)
    for pose in POSES:
        scene.hold(pose, 0.5)
    return scene.walk((1, 3)).fidget(8).tremor(1).abandon("circle").rest(1).clip()


def test_bones_keep_their_length_and_nothing_jumps_or_sinks():
    clip = whole_repertoire()
    for one, other in BONES:
        assert np.ptp(np.linalg.norm(clip.joint(one) - clip.joint(other), axis=1)) < 1e-4
    assert np.linalg.norm(np.diff(clip.positions, axis=0), axis=2).max() < 0.25
    assert (clip.positions @ FLOOR[:3] + FLOOR[3]).min() > 0
    assert np.allclose(np.diff(clip.times), 1 / 30)


def test_it_moves_in_kinect_space():
    clip = perform("swipe_right", position=(1, 3), idle=0)
    hand = clip.joint("hand_right")
    assert clip.joint("shoulder_right")[0, 0] > 1 > clip.joint("shoulder_left")[0, 0]
    assert hand[:, 0].argmin() < hand[:, 0].argmax()
    assert hand[:, 2].min() < 2.6


def test_a_seed_fixes_the_performance():
    assert np.array_equal(perform("wave", 1).skeletons, perform("wave", 1).skeletons)
    assert len({len(perform("wave", seed)) for seed in range(5)}) > 1


@pytest.mark.parametrize("move", ["swipe_left", "kick", "lean_right", "right_hand_up"])
def test_mirror_gives_the_mirror_image(move):
    plain, image = perform(move, noise=0), perform(move, noise=0, mirror=True)
    assert np.abs(mirrored(plain.skeletons) - image.skeletons).max() < 0.06


def test_spans_and_small_movements_are_as_asked():
    scene = Scene(noise=0).shift((0, 0.3, 0.3), 1).shift((0.1, 0, 0), 4, name="slide")
    scene.rest(1).move("swipe_right").rest(0.4).move("swipe_right")
    slide, first, second = scene.spans
    assert slide == ("slide", 1, 5)
    assert second.start - first.end == pytest.approx(0.4)
    wrist = scene.clip().between(1, 5).joint("wrist_right")
    assert wrist[-1, 0] - wrist[0, 0] == pytest.approx(0.1, abs=0.02)


def test_hidden_joints_hand_states_and_absence():
    scene = Scene(seated=True, hidden=["leg_left", "hand_left"]).grip(right=True)
    frames = scene.rest(1).vanish(1).rest(1).frames()
    body = frames[-1].bodies[0]
    assert (body.hand_left, body.hand_right) == ("unknown", "closed")
    assert body.skeleton[:, 3].sum() == 21
    assert [len(frame.bodies) for frame in frames] == [1] * 30 + [0] * 30 + [1] * 30


def test_people_come_and_go_in_one_stream():
    frames = merge({"a": Scene().rest(3), "b": Scene(1, start=1).rest(1)})
    assert [len(frame.bodies) for frame in frames] == [1] * 30 + [2] * 30 + [1] * 30


def heights(driver, joint, seconds):
    frames = [driver.read(1) for _ in range(seconds * 30)]
    assert all(frame.simulated for frame in frames)
    assert np.allclose(np.diff([frame.time for frame in frames]), 1 / 30)
    rows = np.array([frame.bodies[0].skeleton[JOINT_INDEX[joint]] for frame in frames])
    return rows[rows[:, 3] > 0, 1]


def test_the_demo_begins_at_once_takes_a_request_and_waits():
    with DemoDriver(DriverOptions(paced=False)) as driver:
        assert np.ptp(heights(driver, "hand_right", 2)) > 0.3
        driver.request("squat")
        assert np.ptp(heights(driver, "head", 5)) > 0.3
        assert np.ptp(heights(driver, "hand_right", 17)) < 0.05
        driver.request("rest")
        assert np.ptp(heights(driver, "hand_right", 19)) < 0.05
        assert np.ptp(heights(driver, "hand_right", 40)) > 0.3
        with pytest.raises(ValueError, match="no 'moonwalk'"):
            driver.request("moonwalk")


def test_a_paced_demo_never_runs_ahead_of_the_clock():
    began = time.monotonic()
    with DemoDriver(DriverOptions()) as driver:
        frames = [driver.read(1) for _ in range(5)]
    assert frames[-1].time <= time.monotonic() - began + 0.02


def test_the_demo_leaves_moves_to_teach():
    assert [name for name, _ in demo_examples()] == [m for m in DEMO_MOVES for _ in range(2)]
    assert len(set(MOVES) - set(DEMO_MOVES)) >= 7
