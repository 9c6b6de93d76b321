import json
from pathlib import Path

import numpy as np
import pytest

from sensor_drivers import Silhouette, wire
from sensor_drivers.formats import read_recording
from sensor_drivers.performer import FLOOR, Scene, merge
from sensor_drivers.recording import RecordingWriter, Span

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "recording_v1.jsonl"
FRAMES = merge({"a": Scene(1).grip(right=True).rest(0.4), "b": Scene(2).rest(0.2)})


@pytest.fixture
def path(tmp_path):
    with RecordingWriter(tmp_path / "take.jsonl") as writer:
        for frame in FRAMES:
            writer.write(frame)
    return writer.path


def test_frames_come_back_as_they_were_written(path):
    frames = read_recording(path).frames()
    assert list(map(wire.frame_message, frames)) == list(map(wire.frame_message, FRAMES))


def test_a_recording_of_version_1_still_reads():
    recording = read_recording(VERSION_1, depth=True)
    frame, clip = next(recording.frames()), recording.clip("7")
    assert (frame.floor, frame.simulated, frame.bodies[0].hand_right) == (FLOOR, True, "closed")
    assert recording.spans == [Span(0.0, 0.1, "wave", "7"), Span(0.1, 0.2, None)]
    assert clip.times.tolist() == [0, 0.1, 0.2] and clip.confidence.all()
    assert clip.joint("head")[0, 2] == pytest.approx(2.5, abs=0.1)
    assert clip.depth[2].tolist() == [[0, 2500], [2501, 2502]]


def test_depth_is_read_on_request(tmp_path):
    cut = Silhouette(10, 20, np.array([[0, 2000], [2001, 2002]], np.uint16))
    with RecordingWriter(tmp_path / "take.jsonl") as writer:
        first, second = FRAMES[0].bodies
        writer.write(FRAMES[0]._replace(bodies=(first, second._replace(depth=cut))))
        writer.write(FRAMES[1])
    frames = read_recording(writer.path, depth=True).frames()
    cuts = [body.depth for frame in frames for body in frame.bodies]
    assert [bool(cut) for cut in cuts] == [False, True, False, False]
    assert cuts[1][:2] == (10, 20) and (cuts[1].pixels == cut.pixels).all()
    without = read_recording(writer.path)
    assert without.clip("b").depth is None and "--depth" in without.notes[0]


def test_the_writer_does_not_overwrite(path):
    before = path.read_bytes()
    with pytest.raises(FileExistsError, match="exists already"), RecordingWriter(path):
        pass
    assert path.read_bytes() == before


def test_a_frame_is_in_the_file_once_written(tmp_path):
    with RecordingWriter(tmp_path / "take.jsonl") as writer:
        writer.write(FRAMES[0])
        assert len(read_recording(writer.path).times) == 1


@pytest.mark.parametrize(("cut", "padding"), [(2, b""), (300, b""), (300, b"\0" * 512)])
def test_a_crash_loses_only_the_last_frame(path, cut, padding):
    path.write_bytes(path.read_bytes()[:-cut] + padding)
    recording = read_recording(path)
    assert len(recording.times) == len(FRAMES) - 1
    assert "cut off" in recording.notes[0]


def test_a_clock_that_restarts_is_carried_on(path):
    path.write_text((path.read_text() + '{"span":{"start":0,"end":0.1,"gesture":"a"}}\n') * 2)
    recording = read_recording(path)
    assert (np.diff(recording.times) > 0).all() and "restarts" in recording.notes[0]
    assert [span.start for span in recording.spans] == [0, recording.times[len(FRAMES)]]


def test_a_log_of_websocket_frames_needs_no_header(path):
    path.write_text(path.read_text().partition("\n")[2])
    assert list(read_recording(path).people) == ["a", "b"]


@pytest.mark.parametrize(
    ("number", "line", "cause"),
    [
        (1, {"format": "gesture-server recording", "version": 2}, "version 2.*upgrade"),
        (1, {"format": "gesture-server", "version": 1}, "header is damaged"),
        (1, "gesture-serv", "header is damaged"),
        (3, {"time": 1}, "bodies: Field required"),
        (3, {"span": {"start": 2, "end": 1, "gesture": "a"}}, "cannot run from 2 to 1"),
        (3, {"depth": "AAAA"}, "not a depth message"),
    ],
)
def test_a_bad_line_is_named(path, number, line, cause):
    lines = path.read_text().splitlines()
    lines[number - 1] = json.dumps(line)
    path.write_text("\n".join(lines))
    with pytest.raises(ValueError, match=f"^take.jsonl: line {number}: .*{cause}"):
        read_recording(path, depth=True)
