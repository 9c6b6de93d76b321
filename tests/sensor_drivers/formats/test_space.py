import numpy as np
import pytest

from sensor_drivers.performer import perform
from tests.sensor_drivers.formats.samples import (
    AZURE,
    AZURE_ROWS,
    V2,
    WAVE,
    assert_is_wave,
    long,
    wide,
)

POSITIONS = WAVE.positions.astype(float)
AXES = {
    "right,down,back": POSITIONS * (-1, -1, -1),
    "left,down,forward": POSITIONS * (1, -1, 1),
    "right,up,forward": POSITIONS * (-1, 1, 1),
    "left,up,back": POSITIONS * (1, 1, -1),
    "y-up": POSITIONS * (-1, 1, -1),
    "z-up": POSITIONS[..., [0, 2, 1]] * (-1, 1, 1),
    "forward,left,up": POSITIONS[..., [2, 0, 1]],
}


@pytest.mark.parametrize("axes", AXES)
def test_axes_come_from_the_body_or_the_option(read, axes):
    recording = read(wide(AXES[axes], time=WAVE.times))
    assert_is_wave(recording.clip())
    assert recording.notes == [f"axes taken as {axes} from the body's shape; --axes sets others"]
    told = read(wide(AXES[axes], time=WAVE.times), axes=axes)
    assert_is_wave(told.clip())
    assert not told.notes


@pytest.mark.parametrize(("units", "scale"), [("cm", 100), ("mm", 1000), ("in", 1 / 0.0254)])
def test_units_come_from_the_bodys_size(read, units, scale):
    recording = read(wide(POSITIONS * scale))
    assert_is_wave(recording.clip())
    assert f"positions taken as {units}; --units" in recording.notes[0]


def test_an_unusual_unit_is_asked_for(read):
    with pytest.raises(ValueError, match="--units"):
        read(wide(POSITIONS * 300))
    assert_is_wave(read(wide(POSITIONS * 300), units=str(1 / 300)).clip())


def test_a_lone_hand_at_an_ambiguous_distance_needs_its_unit(read):
    hand = POSITIONS[:, [11]] * 250
    with pytest.raises(ValueError, match="--units"):
        read(wide(hand, ["HandRight"]))
    recording = read(wide(hand, ["HandRight"], "{}_{} (mm)"))
    np.testing.assert_allclose(recording.clip().joint("hand_right"), hand[:, 0] / 1000, atol=1e-5)
    assert "--axes" in recording.notes[0]


@pytest.mark.parametrize("depth_scale", [1, 150, 1000])
def test_pixels_are_refused(read, depth_scale):
    pixels = POSITIONS * (140, -140, depth_scale) + (256, 212, 0)
    with pytest.raises(ValueError, match="pixels"):
        read(wide(pixels))


def test_someone_with_their_back_to_the_sensor_is_not_mirrored(read):
    turned = perform("wave", facing=180).positions
    np.testing.assert_allclose(read(wide(turned)).clip().positions, turned, atol=1e-4)
    trunk = [0, 3, 4, 8]
    with pytest.raises(ValueError, match="--axes kinect or --axes right,up,forward"):
        read(wide(turned[:, trunk], [V2[row] for row in trunk]))


def test_a_handstand_is_never_turned_over(read):
    inverted = POSITIONS * (-1, -1, 1)
    with pytest.raises(ValueError, match=r"upside down.*--axes kinect or --axes azure"):
        read(wide(inverted))
    np.testing.assert_allclose(read(wide(inverted), axes="kinect").clip().positions, inverted, 1e-5)
    # Another unit, or Azure Kinect's joints, show that the file is not in Kinect space.
    assert_is_wave(read(wide(inverted * 1000)).clip())
    for names in (AZURE, range(32)):
        assert_is_wave(read(long(names, inverted[:, AZURE_ROWS])).clip(), 24)


def test_a_mirror_image_seen_side_on_is_asked_about(read):
    with pytest.raises(ValueError, match="mirrored"):
        read(wide(perform("wave", facing=100).positions * (-1, 1, 1)))


def test_hands_may_reach_up_to_the_sensor(read):
    near = POSITIONS - (0, 0, 1.8)
    near[:, [10, 11, 23, 24], 2] = 0.1
    np.testing.assert_allclose(read(wide(near)).clip().positions, near, atol=1e-4)


def test_someone_lying_down_stays_down(read):
    lying = (POSITIONS - (0, 0, 2.5))[..., [0, 2, 1]] * (1, -1, 1) + (0, -0.8, 2.5)
    for rows in (wide(lying), wide(lying[:, AZURE_ROWS] * (-1, -1, 1), AZURE)):
        np.testing.assert_allclose(read(rows).clip().joint("head"), lying[:, 3], atol=1e-4)
    with pytest.raises(ValueError, match=r"never upright.*--axes"):
        read(wide(lying[:, 3:20], V2[3:20]))


@pytest.mark.parametrize("flip", [(1, 1, 1), (-1, -1, 1), (1, 1, -1)])
def test_a_body_centred_on_its_hips_is_placed_in_view(read, flip):
    centred = POSITIONS - POSITIONS[:, :1]
    clip = read(wide(centred * flip)).clip()
    assert clip.confidence.all() and clip.positions[..., 2].min() > 1.9
    np.testing.assert_allclose(clip.positions - clip.positions[:, :1], centred, atol=2e-4)


@pytest.mark.parametrize(
    "option", [{"units": "yards"}, {"units": "0"}, {"axes": "up,down,left"}, {"fps": 0}]
)
def test_a_bad_option_is_named(read, option):
    with pytest.raises(ValueError, match=f"--{next(iter(option))} takes"):
        read(wide(), **option)
