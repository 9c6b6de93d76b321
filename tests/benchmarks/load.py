"""16 sensors of six people at 30 fps, 200 clients (20 stalled), and teaching twice a second.

    python -m tests.benchmarks.load [SECONDS]

This process shares the machine with the server, so its own delays are in the figures.
"""

import asyncio
import gc
import json
import random
import sys
import tempfile
import time

import httpx
import numpy as np
from websockets.asyncio.client import connect

from sensor_drivers.performer import MOVES, Scene, merge
from sensor_drivers.wire import frame_message
from tests.benchmarks.libraries import examples, library_of, resident_mb
from tests.serving import clip_json, serving

SENSORS, CLIENTS, STALLED, TEMPLATES, FPS = 16, 200, 20, 240, 30


def crowd(sensor, seconds):
    """Six people, each of whom makes a gesture about every five seconds."""
    rng, people = random.Random(sensor), {}
    for person in range(6):
        scene = people[str(person)] = Scene(10 * sensor + person, position=(person - 2.5, 3))
        while scene.time < seconds:
            scene.rest(rng.uniform(1, 5)).move(rng.choice(list(MOVES)))
    frames = merge(people)[: seconds * FPS]
    return [(frame.time, json.dumps(frame_message(frame))) for frame in frames]


class Client:
    """Checks that each event either arrives, in order, or is reported as lost."""

    def __init__(self, socket, sent=None):
        self.socket, self.sent = socket, sent
        self.seq, self.lost, self.delays = None, 0, []

    async def listen(self):
        async for text in self.socket:
            message = json.loads(text)
            if message["type"] == "hello":
                self.seq = message["seq"]
            elif message["type"] == "lost":
                self.seq += message["count"]
                self.lost += message["count"]
            elif "seq" in message:
                assert message["seq"] == self.seq + 1, "an event went missing unreported"
                self.seq += 1
                if self.sent is not None and message["type"] == "gesture":
                    frame = message["sensor"], message["emitted"]
                    self.delays.append(time.perf_counter() - self.sent[frame])


async def feed(socket, name, frames, begin, sent):
    for index, (at, text) in enumerate(frames):
        await asyncio.sleep(begin + index / FPS - time.perf_counter())
        sent[name, at] = time.perf_counter()
        await socket.send(text)
    await socket.close()


async def teach(url, lessons):
    async with httpx.AsyncClient(base_url=url, trust_env=False, verify=False) as api:
        for move, body in lessons:
            await asyncio.sleep(0.5)
            headers = {"content-type": "application/json"}
            answer = await api.post(
                f"/api/gestures/{move}/templates", content=body, headers=headers
            )
            answer.raise_for_status()


async def run(server, seconds):
    streams = [crowd(sensor, seconds) for sensor in range(SENSORS)]
    lessons = [(move, json.dumps(clip_json(clip))) for move, clip in examples(2 * seconds - 2)]

    def to(path, **options):
        url = server.url.replace("http", "ws") + path
        return connect(url, proxy=None, compression=None, ping_interval=None, **options)

    sent = {}
    stalled = [Client(await to("/ws/events?want=skeletons", max_queue=1)) for _ in range(STALLED)]
    reading = [Client(await to("/ws/events"), sent) for _ in range(CLIENTS - STALLED)]
    listening = [asyncio.create_task(client.listen()) for client in reading]
    sockets = [await to(f"/ws/sensors/s{sensor}") for sensor in range(SENSORS)]
    gc.disable()
    begin = time.perf_counter() + 0.1
    feeding = [
        feed(socket, f"s{n}", streams[n], begin + n / SENSORS / FPS, sent)
        for n, socket in enumerate(sockets)
    ]
    await asyncio.gather(*feeding, teach(server.url, lessons))
    listening += [asyncio.create_task(client.listen()) for client in stalled]
    await asyncio.sleep(3)

    # The server drops a client that has answered no ping for 40 s; it could resume from its seq.
    ended = [task.exception() for task in listening if task.done()]
    assert not any(isinstance(fault, AssertionError) for fault in ended), ended
    total = server.get("/api/status")["seq"]
    behind = [client for client in reading + stalled if client.seq != total]
    assert len(behind) <= len(ended), "a connected client has neither every event nor a report"
    delays = 1e3 * np.concatenate([client.delays for client in reading])
    print(f"{total} events; {sum(c.lost for c in reading)} lost by clients that read")
    print(f"stalled clients: {sum(c.lost for c in stalled)} reported lost, {len(ended)} dropped")
    median, tail = np.percentile(delays, [50, 99])
    print(
        f"frame to event, over all clients: median {median:.1f} ms, 99th percentile {tail:.1f} ms"
    )
    print(f"server memory: {resident_mb(server):.0f} MB")


def main(seconds=30):
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(db=library_of(TEMPLATES, folder)) as server,
    ):
        asyncio.run(run(server, seconds))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
