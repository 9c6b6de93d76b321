import numpy as np
import pytest

from sensor_drivers import DriverUnavailableError, EndOfStream
from sensor_drivers.catalog import native_driver
from sensor_drivers.driver import DriverOptions
from tests.sensor_drivers.rigs import devices
from tests.sensor_drivers.rigs.watching import take


def opened(spec, **options):
    return native_driver(spec, DriverOptions(pose_model=devices.pose_model(), **options))


@pytest.mark.parametrize(("fps", "step"), [(None, 1 / 25), (10, 0.1)])
def test_a_video_plays_every_image_on_its_clock_and_marks_its_end(tmp_path, fps, step):
    with opened(devices.video(tmp_path, [0] * 4, fps=25).spec, fps=fps) as driver:
        frames = take(driver, 4)
        with pytest.raises(EndOfStream):
            driver.read(1)
    np.testing.assert_allclose([frame.time for frame in frames], step * np.arange(4))
    assert [frame.last for frame in frames] == [False, False, False, True]
    assert all(frame.simulated and len(frame.bodies) == 1 for frame in frames)


def test_a_looped_video_keeps_its_clock_running(tmp_path):
    with opened(devices.video(tmp_path, [0] * 2).spec, loop=True, paced=False) as driver:
        frames = take(driver, 5)
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(5) / 30)
    assert [frame.last for frame in frames] == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("name", "cause"), [("absent.mp4", "no video file"), ("a.mp4", "not a video")]
)
def test_a_bad_file_is_named(tmp_path, name, cause):
    (tmp_path / "a.mp4").write_text("words")
    with pytest.raises(DriverUnavailableError, match=cause) as raised:
        opened(f"video:{tmp_path / name}").__enter__()
    assert name in str(raised.value)
