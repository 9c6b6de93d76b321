import gc
import weakref
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gesture_server import FusionRecognizer
from sensor_drivers import Clip
from tests.fusion.drawn import disguised, filmed

MOVES = ("swipe_left", "circle", "push", "kick")
both = pytest.mark.parametrize("method", ["default", "keyframes"])


@cache
def taught(method):
    return FusionRecognizer(method).fit((move, filmed(move)) for move in MOVES)


def untracked(clip):
    return replace(clip, skeletons=np.zeros_like(clip.skeletons))


@both
@pytest.mark.parametrize("move", MOVES)
def test_one_example_names_a_move_from_another_camera(method, move):
    match = taught(method).classify(filmed(move, 1, height=200))
    distances = [candidate.distance for candidate in match.ranking]
    assert match.gesture == match.ranking[0].gesture == move
    assert len(distances) >= 2
    assert distances == sorted(distances)
    assert 0.5 <= match.score <= 1


@both
def test_depth_separates_what_the_skeleton_cannot(method):
    fusion = FusionRecognizer(method).fit((move, disguised(move)) for move in MOVES)
    assert tuple(fusion.classify(disguised(move, 1)).gesture for move in MOVES) == MOVES


@both
def test_depth_ranks_a_clip_with_no_skeleton(method):
    assert taught(method).classify(untracked(filmed("kick", 1))).ranking[0].gesture == "kick"


@both
def test_an_example_with_no_skeleton_does_not_spoil_the_rest(method):
    pairs = [("push", untracked(filmed("push", 2))), *((move, filmed(move)) for move in MOVES)]
    assert FusionRecognizer(method).fit(pairs).classify(filmed("push", 1)).gesture == "push"


@both
def test_a_single_gesture_can_be_fitted(method):
    fusion = FusionRecognizer(method).fit([("push", filmed("push"))])
    assert fusion.classify(filmed("push", 1)).gesture == "push"


@both
def test_fitting_keeps_no_images(method):
    images = []

    def pairs():
        for move in MOVES:
            depth = filmed(move).depth.copy()
            images.append(weakref.ref(depth))
            yield move, replace(filmed(move), depth=depth)

    fusion = FusionRecognizer(method).fit(pairs())
    gc.collect()
    assert [image() for image in images] == [None] * len(MOVES)
    assert fusion.classify(filmed("push", 1)).gesture == "push"


@both
@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([], "at least one example"),
        ([("wave", replace(filmed("push"), depth=None))], r"example 1 \(wave\) has no depth"),
        ([(filmed("push"), "push")], "example 1 is not a pair"),
        ([("push", untracked(filmed("push")))], "track"),
    ],
)
def test_a_refused_fit_changes_nothing(method, pairs, message):
    with pytest.raises(ValueError, match=message):
        taught(method).fit(pairs)
    assert taught(method).classify(filmed("kick", 1)).gesture == "kick"


def test_without_depth_the_default_falls_back_and_the_paper_refuses():
    clip = replace(filmed("circle", 1), depth=None)
    assert taught("default").classify(clip).gesture == "circle"
    with pytest.raises(ValueError, match="needs a depth silhouette"):
        taught("keyframes").classify(clip)


@both
def test_a_clip_with_nothing_to_see_gives_finite_distances(method):
    whole = filmed("push")
    clip = Clip(whole.times[:9], whole.skeletons[[0] * 9], np.ones((9, 1, 1), np.uint16))
    match = taught(method).classify(clip)
    assert np.isfinite([match.score, *(found.distance for found in match.ranking)]).all()


@both
def test_nothing_is_named_before_fitting(method):
    assert FusionRecognizer(method).classify(filmed("push")).reason == "nothing taught"


def test_an_unknown_method_is_refused():
    with pytest.raises(ValueError, match="default and keyframes"):
        FusionRecognizer("trajectory")
