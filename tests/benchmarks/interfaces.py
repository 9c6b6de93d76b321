"""Each feature through each interface, at the usual size and at ten times that, in milliseconds.

    python -m tests.benchmarks.interfaces

Usual is 240 templates and a one-minute stream. The commands find a running server, unless the
column says that they are alone. The page has its own script, `tests.benchmarks.dashboard`.
"""

import json
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from gesture_server import Recognizer
from sensor_drivers import read_clip
from sensor_drivers.performer import MOVES, Scene, perform
from sensor_drivers.recording import RecordingWriter
from sensor_drivers.wire import frame_message
from tests.benchmarks.libraries import examples, library_of, resident_mb
from tests.serving import cli, clip_json, movements, performing, receive, serving

INTERFACES = ("Python", "REST", "WebSocket", "CLI", "CLI alone")
JSON = {"content-type": "application/json"}


def milliseconds(call, repeats=5):
    laps = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        laps.append(time.perf_counter() - began)
    return 1e3 * statistics.median(laps)


def stream(seconds):
    rng, scene = random.Random(seconds), Scene(77, height=1.62, facing=15)
    while scene.time < seconds:
        scene.rest(rng.uniform(0.5, 2)).move(rng.choice(list(MOVES)))
    return scene.clip()


def recorded(path, clip):
    with RecordingWriter(path) as writer:
        for frame in clip.frames():
            writer.write(frame)
    return path


def in_python(count, clip, long, long_file):
    recognizer = Recognizer()
    for example in examples(count):
        recognizer.teach(*example)
    recognizer.classify(clip)
    yield "Classify a clip", milliseconds(lambda: recognizer.classify(clip))
    yield "Spot in the stream", milliseconds(lambda: list(recognizer.spot(long)), 3)
    yield "Read the stream's file", milliseconds(lambda: read_clip(long_file), 3)
    yield "Suggest removals", milliseconds(recognizer.suggestions, 1)
    yield "Teach an example", milliseconds(lambda: recognizer.teach("wave", clip))
    yield "List the gestures", milliseconds(recognizer.profiles)


def over_rest(server, clip, long_file):
    def timed(method, path, repeats=5, **request):
        def call():
            server.api.request(method, f"/api/{path}", **request).raise_for_status()

        return milliseconds(call, repeats)

    body = {"content": json.dumps(clip_json(clip)), "headers": JSON}
    yield "Classify a clip", timed("POST", "classify", **body)
    yield "Teach an example", timed("POST", "gestures/wave/templates", **body)
    yield "List the gestures", timed("GET", "gestures")
    yield "Change a setting", timed("PATCH", "gestures/wave", 1, json={"sensitivity": 0.6})
    event = movements(server.play(performing("kick")))[0]["id"]
    yield "Label an event", timed("PUT", f"events/{event}/label", 1, json={"gesture": "kick"})
    server.api.put("/api/sets/few", json={"gestures": ["wave", "clap"]})
    timed("PUT", "active-set", 1, json={"name": "few"})
    yield "Switch sets", timed("PUT", "active-set", 1, json={"name": None})
    yield "Suggest removals", timed("GET", "suggestions", 1)
    yield "Read the stream's file", timed("POST", "takes/file", 1, content=long_file.read_bytes())
    yield "Export the library", timed("GET", "export", 1)
    yield (
        "Import it again",
        timed("POST", "import", 1, content=server.api.get("/api/export").content),
    )
    yield "Evaluate the library", timed("POST", "evaluation", 1, timeout=900)


def over_sockets(server, long):
    messages = [json.dumps(frame_message(frame)) for frame in long.frames()]

    def play():
        with server.socket("/ws/events") as events:
            with server.socket("/ws/sensors/long") as sensor:
                for message in messages:
                    sensor.send(message)
            receive(events, "leave")

    yield "Spot in the stream", milliseconds(play, 3)


def by_command(db, file, long_file):
    def timed(*arguments):
        return milliseconds(lambda: cli(*arguments).check_returncode(), 1)

    exported = file.with_name(f"{time.monotonic_ns()}.json")
    yield "Classify a clip", timed("classify", file, "--db", db)
    yield "Teach an example", timed("teach", "wave", file, "--db", db)
    yield "List the gestures", timed("list", "--db", db)
    yield "Spot in the stream", timed("spot", long_file, "--db", db)
    yield "Read the stream's file", timed("inspect", long_file)
    yield "Export the library", timed("export", exported, "--db", db)
    yield "Import it again", timed("import", exported, "--db", db)


def measure(scale, folder, table):
    def note(interface, figures):
        for feature, figure in figures:
            table[feature][interface].append(figure)

    count, clip, long = 240 * scale, perform("wave", 77, height=1.62), stream(60 * scale)
    file = recorded(Path(folder, f"clip{scale}.jsonl"), clip)
    long_file = recorded(Path(folder, f"long{scale}.jsonl"), long)
    db = library_of(count, folder)
    note("Python", in_python(count, clip, long, long_file))
    began = time.perf_counter()
    with serving(db=db) as server:
        start_s = time.perf_counter() - began
        print(
            f"{count} templates: starts in {start_s:.1f} s, idles in {resident_mb(server):.0f} MB"
        )
        note("REST", over_rest(server, clip, long_file))
        note("WebSocket", over_sockets(server, long))
        note("CLI", by_command(db, file, long_file))
    note("CLI alone", by_command(db, file, long_file))


def main():
    table = defaultdict(lambda: defaultdict(list))
    cli("compile").check_returncode()
    with tempfile.TemporaryDirectory() as folder:
        for scale in (1, 10):
            measure(scale, folder, table)
    print(f"--help: {milliseconds(lambda: cli('--help')):.0f} ms\n")
    print(
        "| ms, usual / ten times |", " | ".join(INTERFACES), "|\n|---|" + "---|" * len(INTERFACES)
    )
    for feature, row in table.items():
        cells = (" / ".join(f"{float(f'{v:.2g}'):,g}" for v in row[name]) for name in INTERFACES)
        print("|", feature, "|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
