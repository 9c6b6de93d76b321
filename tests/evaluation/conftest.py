import pytest

from sensor_drivers.performer import Scene, perform
from sensor_drivers.recording import RecordingWriter, Span


def record(path, frames, spans=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    with RecordingWriter(path) as writer:
        for frame in frames:
            writer.write(frame)
        for gesture, start, end in spans:
            writer.label(Span(start, end, gesture))
    return path


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Three people do three gestures twice each. One more wave is filed under `clap`."""
    root = tmp_path_factory.mktemp("gestures")
    for move in ("clap", "kick", "wave"):
        for seed in range(6):
            path = root / move / f"p{seed // 2 + 1:02}_take{seed % 2}.jsonl"
            record(path, perform(move, seed).frames())
    record(root / "clap" / "p01_misfiled.jsonl", perform("wave", 9).frames())
    record(root / "not_a_gesture" / "stretch.jsonl", perform("bow").frames())
    (root / "kick" / "README.txt").write_text("Recorded on Tuesday.")
    return root


@pytest.fixture(scope="session")
def session(tmp_path_factory):
    scene = Scene(30).rest(1)
    for move in ("wave", "kick", "squat", "wave"):
        scene.move(move).rest(1.5)
    return record(tmp_path_factory.mktemp("streams") / "session.jsonl", scene.frames(), scene.spans)
