import pytest

from gesture_server.recognition.movements import MovementFinder
from sensor_drivers.performer import MOVES, Scene


def movements(scene):
    finder, clip = MovementFinder(), scene.clip()
    found = [finder.push(*frame) for frame in zip(clip.times, clip.skeletons, strict=True)]
    return [span for span in (*found, finder.finish()) if span]


@pytest.mark.parametrize("person", [{}, {"fps": 15}, {"noise": 0.01}, {"start": -20}], ids=str)
def test_each_move_with_its_return_is_one_movement(person):
    scene = Scene(1, **person).rest(2)
    for move in MOVES:
        scene.move(move).rest(1.2)
    found = movements(scene)
    assert len(found) == len(MOVES)
    for span, truth in zip(found, scene.spans, strict=True):
        assert span == pytest.approx(truth[1:], abs=0.7 if "noise" in person else 0.35)


@pytest.mark.parametrize("seed", range(6))
def test_a_small_slow_movement_is_found_whole(seed):
    scene = Scene(seed).rest(3).shift((0.1, 0, 0), 4, name="slide").rest(3)
    (span,) = movements(scene)
    assert span[0] == pytest.approx(3, abs=0.8) and 6.5 < span[1] < 8.5


def test_rest_tremor_and_lost_joints_are_no_movement():
    scene = Scene(1, dropouts=30).rest(30).tremor(5).hide("arm_left").rest(3).hide().rest(3)
    assert movements(scene) == []


def test_a_movement_under_way_shows_and_is_reported_at_the_end():
    finder, clip = MovementFinder(), Scene(1).rest(1).move("wave").clip().between(0, 2)
    for time, skeleton in zip(clip.times, clip.skeletons, strict=True):
        assert finder.push(time, skeleton) is None
        assert finder.moving == (time > 1.1) or 1 < time < 1.3
    assert finder.finish() == pytest.approx((1, 2), abs=0.15)
    assert not finder.moving and finder.finish() is None
