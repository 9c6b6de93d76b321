"""Readers serve uploads, so whatever a file holds they give sound frames or a ValueError.

FUZZ_ROUNDS sets how many damaged copies of each sample are tried.
"""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

from sensor_drivers.formats import limits
from tests.sensor_drivers.formats import samples
from tests.sensor_drivers.formats.samples import OTHER, WAVE

SAMPLES = {
    "wide.csv": samples.text(samples.wide(frame=range(36), time=WAVE.times, body="78" * 18)[:9]),
    "dates.csv": samples.text(
        samples.wide(time=[f"1/2/24 10:00:{t:06.3f}" for t in WAVE.times])[:9]
    ),
    "hand.csv": "t,body,Head_x,Head_y,Head_z,Head_conf\n0,1,1,1,2,1\n.1,1,1,1,2,1\n",
    "long.csv": samples.text(samples.long(range(25))[:76]),
    "labels.csv": samples.text(samples.long()[1:51]),
    "points.csv": samples.text(samples.points('"({}, {}, {})"')[:4]),
    "bare.csv": samples.text(samples.wide(time=WAVE.times)[1:5]),
    "msr.txt": "".join(samples.msr().splitlines(keepends=True)[:40]),
    "take.skeleton": "2\n" + "".join(samples.ntu({"1": WAVE}).splitlines(keepends=True)[1:57]),
    "take.json": samples.kinectron({"1": WAVE, "2": OTHER}).split(', {"trackingId": "1"')[0] + "]",
    "clip.json": '{"joints": ["head"], "times": [0, 1], "positions": [[[0, 1, 2]], [[0, 1, 2]]]}',
    "take.bvh": samples.bvh([(0, 90, 0)] * 3, (50, 0, 0)),
    "take.jsonl": (Path(__file__).parents[2] / "fixtures" / "recording_v1.jsonl").read_text(),
}
ODDITIES = [
    *("", "0", "-1", "nan", "inf", "1e308", "1e-320", "9" * 400, "null", "true", "[]", "{}", '""'),
    *('"', "\n", ",", ";", " ", "\t", "\0", "{", "}", "²", "٣", "#", "x", "head", "joint", "1:2"),
]


def damaged(text, chance):
    pieces = re.findall(r"[\w.+-]+|.", text, re.DOTALL)
    for _ in range(chance.choice((1, 1, 2, 5))):
        # The opening says what a file is, so it gets more than its share.
        at = int(len(pieces) * chance.random() ** chance.choice((1, 3)))
        old, new = pieces[at], chance.choice((chance.choice(ODDITIES), chance.choice(pieces)))
        match chance.randrange(6):
            case 0:
                pieces[at:] = [new]
            case 1:
                pieces[at : at + chance.randrange(1, 200)] = [new]
            case 2:
                pieces = [new if piece == old else piece for piece in pieces]
            case _:
                pieces[at] = new
    return "".join(pieces)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_soundly_or_refused(read, name):
    assert read(SAMPLES[name], name).people
    for seed in range(int(os.environ.get("FUZZ_ROUNDS", "100"))):
        try:
            recording = read(damaged(SAMPLES[name], random.Random(seed)), name, depth=True)
        except ValueError as refusal:
            assert str(refusal).startswith(f"{name}: ") and len(str(refusal)) < 2000, seed
            continue
        times = [frame.time for frame in recording.frames()]
        assert np.isfinite(times).all() and (np.diff(times) >= 0).all(), seed
        for clip in recording.people.values():
            assert np.abs(clip.positions).max() <= 100, seed
            assert 0 <= clip.confidence.min() <= clip.confidence.max() <= 1, seed


@pytest.mark.parametrize(
    ("limit", "value", "names"),
    [
        ("MAX_FILE_BYTES", 50, set(SAMPLES) - {"take.jsonl"}),
        ("MAX_FRAMES", 1, set(SAMPLES)),
        ("MAX_LINES", 2, {"wide.csv", "msr.txt", "take.skeleton", "take.bvh"}),
        ("MAX_LINE_LENGTH", 10, {"wide.csv", "msr.txt", "take.skeleton", "take.bvh"}),
        ("MAX_COLUMNS", 20, {"wide.csv", "bare.csv"}),
        ("MAX_JSON_VALUES", 5, {"take.json"}),
        ("MAX_PEOPLE", 1, {"wide.csv", "take.json"}),
        ("MAX_BVH_JOINTS", 10, {"take.bvh"}),
        ("MAX_DEPTH_BYTES", 10, {"take.jsonl"}),
    ],
)
def test_limits(read, monkeypatch, limit, value, names):
    monkeypatch.setattr(limits, limit, value)
    for name in sorted(names):
        with pytest.raises(ValueError, match="limit"):
            read(SAMPLES[name], name, depth=True)
