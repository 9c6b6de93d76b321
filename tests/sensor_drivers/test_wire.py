import json
import random
from contextlib import suppress

import numpy as np
import pytest

from sensor_drivers import Silhouette
from sensor_drivers.performer import Scene
from sensor_drivers.skeleton import JOINT_INDEX
from sensor_drivers.wire import decode_depth, decode_frame, encode_depth, frame_message

SILHOUETTE = Silhouette(3, 4, np.arange(6, dtype=np.uint16).reshape(2, 3))


def message(*bodies, **more):
    return json.dumps({"time": 1.5, "bodies": bodies} | more)


def person(id="7", **joints):
    return {"id": id, "joints": joints or {"head": [0, 1, 2]}}


def test_a_frame_comes_back():
    frame = list(Scene(1).grip(left=True).rest(1).frames("a"))[-1]._replace(simulated=True)
    back = decode_frame(json.dumps(frame_message(frame)))
    assert back._replace(bodies=()) == frame._replace(bodies=())
    assert back.bodies[0].hand_left == "closed"
    np.testing.assert_allclose(back.bodies[0].skeleton, frame.bodies[0].skeleton, atol=1e-4)


def test_confidence_defaults_to_one_and_is_zero_for_what_is_not_finite():
    joints = {"head": [0, 1, 2], "neck": [float("nan"), 1, 2, 1], "spine_mid": [None, 1, 2]}
    joints["hand_left"] = None
    [body] = decode_frame(message(person(72057594037928243, **joints))).bodies
    assert body.id == "72057594037928243"
    assert body.skeleton[JOINT_INDEX["head"]].tolist() == [0, 1, 2, 1]
    assert body.skeleton.sum() == 4


def test_a_body_of_zeros_is_nobody():
    assert decode_frame(message(person(head=[0, 0, 0, 1]), {"id": "8", "joints": {}})).bodies == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (message(time=float("nan")), "^time"),
        (message(person(), person()), "same id"),
        (message(*map(person, "abcdefg")), "^bodies.*at most 6"),
        (message(person(), person("8", nose=[0, 0, 1])), "^bodies.1.joints.*nose"),
        (message(person(head=[0, "up", 1])), "^bodies.0.joints.head"),
        (message(person(head=[0, 0, 1, 1, 1], neck=[0, 0, 1])), "^bodies.0.joints.head"),
        (message(person(head=[0, 0, 1, 2])), "confidence"),
        (message(person(head=[10, 500, 2000])), "metres"),
        (message(person() | {"hand_left": "fist"}), "hand_left"),
        (message(floor=[0, 1]), "^floor"),
    ],
)
def test_a_fault_names_its_field(text, cause):
    with pytest.raises(ValueError, match=cause):
        decode_frame(text)


def test_depth_joins_its_own_body_and_frame_alone():
    depth = {
        id: decode_depth(encode_depth(at, id, SILHOUETTE)) for id, at in (("é", 1.5), ("b", 1))
    }
    timely, late = decode_frame(message(person("é"), person("b")), depth).bodies
    assert (timely.depth.top, timely.depth.left, late.depth) == (3, 4, None)
    np.testing.assert_array_equal(timely.depth.pixels, SILHOUETTE.pixels)


def test_an_empty_silhouette_is_refused():
    with pytest.raises(ValueError, match="empty"):
        decode_depth(encode_depth(0, "1", Silhouette(0, 0, np.zeros((2, 2), np.uint16))))


def test_mangled_messages_are_refused_or_give_finite_numbers():
    rng = random.Random(0)
    text = message(person(head=[0.5, 1e1, 2, 1]), floor=[0, 1, 0, 1]).encode()
    for _ in range(3000):
        frame, depth = bytearray(text), bytearray(encode_depth(1.5, "7", SILHOUETTE))
        frame[rng.randrange(len(frame))] = rng.choice(b'0919e-.,"[]{} ')
        depth[rng.randrange(len(depth))] = rng.randrange(256)
        with suppress(ValueError):
            assert decode_depth(bytes(depth)).silhouette.pixels.any()
        with suppress(ValueError):
            assert all(np.isfinite(b.skeleton).all() for b in decode_frame(bytes(frame)).bodies)
