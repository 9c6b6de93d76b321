"""The real pykinect2, on Windows CPython under Wine."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensor_drivers.formats import read_recording
from sensor_drivers.performer import perform
from tests.sensor_drivers.rigs import devices


@pytest.fixture(scope="module", autouse=True)
def wine():
    with devices.wine_session():
        yield


def test_six_bodies_are_recorded_level_with_their_states_and_silhouettes(tmp_path):
    upright = perform("wave").skeletons[20:21]
    upright[0, :, 3] = np.arange(25) % 3 / 2
    tilt = Rotation.from_rotvec([0.3, 0, 0]).as_matrix()
    tilted = np.concatenate([upright[..., :3] @ tilt.T, upright[..., 3:]], axis=-1)
    scene = devices.instants(tilted, floor=(*tilt[:, 1], 1.4))
    people = scene["bodies"]
    people[:] = people[:, 2:3]
    people["id"] += np.arange(6, dtype=np.uint64)
    people["left"], people["right"] = [0, 1, 2, 3, 4, 2], 3
    device, path = devices.kinect2(tmp_path, scene), tmp_path / "take.jsonl"

    done = device.run(device.command("record", path, *device.options, "--depth", "--seconds", 0.5))

    assert done.returncode == 0, done.stderr
    frames = list(read_recording(path, depth=True).frames())
    ticks = np.diff([frame.time for frame in frames]) / 0.0333333
    assert len(ticks) > 1 and ticks.min() > 0.99
    np.testing.assert_allclose(ticks, ticks.round(), atol=1e-3)
    _, bodies, floor, simulated, _ = frames[-1]
    np.testing.assert_allclose(floor, (0, 1, 0, 1.4), atol=1e-5)
    assert not simulated
    assert [body.id for body in bodies] == [str(devices.TRACKING_ID + n) for n in range(6)]
    states = ["unknown", "unknown", "open", "closed", "lasso", "open"]
    assert [(b.hand_left, b.hand_right) for b in bodies] == [(left, "closed") for left in states]
    for slot, body in enumerate(bodies):
        np.testing.assert_allclose(body.skeleton, upright[0], atol=2e-4)
        assert body.depth[:2] == (50, 80 * slot)
        np.testing.assert_array_equal(body.depth.pixels, np.full((300, 60), 2000 + slot))


def test_doctor_measures_the_rate(tmp_path):
    device = devices.kinect2(tmp_path)
    done = device.run(device.command("doctor", *device.options, "--seconds", 0.3, "--json"))
    runtime, frames = json.loads(done.stdout)["kinect2"]
    assert runtime["ok"] and frames["detail"].endswith("a second, 1 person in view")


@pytest.mark.parametrize(
    ("removed", "remedy"),
    [("Kinect20.dll", "Runtime or SDK 2.0"), ("scene", "KinectMonitor"), (None, '".[kinect2]"')],
)
def test_each_missing_part_has_its_remedy(tmp_path, removed, remedy):
    device = devices.kinect2(tmp_path)
    if removed:
        (tmp_path / removed).unlink()
    else:
        (tmp_path / "pykinect2.py").write_text("raise ImportError('absent')")
    done = device.run(device.command("doctor", *device.options))
    assert (done.returncode, done.stderr) == (1, "")
    assert remedy in done.stdout
