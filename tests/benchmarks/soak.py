"""A day of stream, played fast, with a new tracking id for each visit: memory must stay flat.

python -m tests.benchmarks.soak [HOURS]
"""

import json
import random
import sys
import tempfile
import time

from sensor_drivers.performer import MOVES, Scene
from sensor_drivers.wire import body_message
from tests.benchmarks.libraries import library_of, resident_mb
from tests.serving import serving

FPS = 30


def visit(seed):
    """The joints, as JSON, of someone who stays for a few gestures."""
    rng, scene = random.Random(seed), Scene(seed).rest(1)
    for move in rng.sample(list(MOVES), 3):
        scene.move(move).fidget(rng.uniform(1, 3))
    return [json.dumps(body_message(frame.bodies[0])["joints"]) for frame in scene.frames("1")]


def main(hours=24):
    visits, frame, began = [visit(seed) for seed in range(20)], 0, time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(db=library_of(28, folder)) as server,
        server.socket("/ws/sensors/door") as sensor,
    ):
        for hour in range(1, hours + 1):
            while frame < hour * 3600 * FPS:
                visitor = frame
                for joints in visits[visitor % len(visits)]:
                    body = f'{{"id": "{visitor}", "joints": {joints}}}'
                    sensor.send(f'{{"time": {frame / FPS}, "bodies": [{body}]}}')
                    frame += 1
            events = server.get("/api/status")["seq"]
            print(f"hour {hour:2}: {resident_mb(server):.1f} MB, {events} events", flush=True)
        print(f"{frame} frames in {time.perf_counter() - began:.0f} s")
        began = time.perf_counter()
        server.process.terminate()
        server.process.wait()
        print(f"SIGTERM ended it in {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
