from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from sensor_drivers import DriverUnavailableError, EndOfStream, replay
from sensor_drivers.driver import DriverOptions
from sensor_drivers.recording import RecordingWriter
from sensor_drivers.replay import ReplayDriver
from tests.sensor_drivers.formats import samples
from tests.sensor_drivers.formats.samples import OTHER, WAVE


def record(path, times, body="1"):
    path.parent.mkdir(exist_ok=True)
    with RecordingWriter(path) as writer:
        for time, frame in zip(times, WAVE.frames(body), strict=False):
            writer.write(frame._replace(time=time))
    return path


def played(path, **options):
    with ReplayDriver(path, DriverOptions(paced=False, **options)) as driver:
        while True:
            try:
                yield driver.read(1)
            except EndOfStream:
                return


def test_a_file_keeps_its_clock_and_marks_its_end(tmp_path):
    frames = played(record(tmp_path / "a.jsonl", [100, 100.1, 100.3]))
    assert [(f.time, f.simulated, f.last) for f in frames] == [
        (100, True, False),
        (100.1, True, False),
        (100.3, True, True),
    ]


def test_a_folder_plays_in_order_and_loops_with_time_increasing(tmp_path):
    for name, start in (("b/c.jsonl", 0), ("a.jsonl", 50), ("d.JSONL", 1e9), (".e.jsonl", 0)):
        record(tmp_path / name, [start, start + 0.25], name[0])
    frames = list(islice(played(tmp_path, loop=True), 8))
    assert "".join(frame.bodies[0].id for frame in frames) == "aabbddaa"
    assert [frame.last for frame in frames] == [False, True] * 4
    assert np.diff([frame.time for frame in frames]).tolist() == [0.25, 0.5] * 3 + [0.25]


def test_everyone_is_played_and_a_note_is_logged_once(tmp_path, caplog):
    for name in ("a.skeleton", "b.skeleton"):
        (tmp_path / name).write_text(samples.ntu({"1": WAVE, "2": OTHER}))
    assert [len(frame.bodies) for frame in played(tmp_path)] == [2] * 72
    assert caplog.messages == ["a.skeleton: no clock, so taken as 30 fps; --fps sets another rate"]
    assert list(played(tmp_path, fps=10))[35].time == 3.5


def test_bad_files_in_a_folder_are_reported_and_the_rest_play(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("name,age\n")
    with record(tmp_path / "b.jsonl", [0, 1]).open("a") as file:
        file.write("nonsense\n")
    record(tmp_path / "c.jsonl", [])
    record(tmp_path / "d.jsonl", [0])
    assert [frame.last for frame in played(tmp_path)] == [False, True, True]
    assert [message.partition(":")[0] for message in caplog.messages] == [
        "skipped a.csv",
        "skipped the rest of b.jsonl",
        "skipped c.jsonl",
    ]


@pytest.mark.parametrize(
    ("name", "cause"), [("none", "no such file"), ("a.csv", "empty"), ("", "no readable file")]
)
def test_nothing_to_play_is_refused_on_opening(tmp_path, name, cause):
    (tmp_path / "a.csv").touch()
    with pytest.raises(DriverUnavailableError, match=cause):
        ReplayDriver(tmp_path / name, DriverOptions(loop=True)).__enter__()


def test_a_recording_is_read_as_it_is_played(tmp_path):
    path = record(tmp_path / "a.jsonl", WAVE.times)
    frames = played(path)
    next(frames)
    with path.open("a") as file:
        file.write('{"time": 9, "bodies": []}\n')
    assert list(frames)[-1].time == 9


def test_pacing_follows_the_clock_but_shortens_long_gaps(tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(replay, "time", clock)
    with ReplayDriver(record(tmp_path / "a.jsonl", [7, 7.25, 8, 900]), DriverOptions()) as driver:
        reads = [((frame := driver.read(0.5)) and frame.time, clock.now) for _ in range(6)]
    assert reads == [(7, 0), (7.25, 0.25), (None, 0.75), (8, 1), (None, 1.5), (900, 2)]
