"""How soon an event becomes an OSC packet, and what outputs cost a real server's frame rate.

python -m tests.benchmarks.outputs
"""

import json
import random
import socket
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from sensor_drivers.performer import DEMO_MOVES, Scene, merge, perform
from sensor_drivers.wire import frame_message
from tests.outputs.peers import OscReceiver
from tests.serving import receive, serving

ROUNDS = 15


def stream(people, repeats):
    scenes = {str(n): Scene(n, position=(n - 2.5, 3)).rest(1) for n in range(people)}
    for scene in scenes.values():
        for _ in range(repeats):
            scene.move("swipe_right").rest(1)
    return [json.dumps(frame_message(f._replace(simulated=False))) for f in merge(scenes)]


def play(server, frames, pause=0.0):
    """The gesture events, once the last frame is done."""
    with server.socket("/ws/events") as events:
        with server.socket("/ws/sensors/bench") as sensor:
            for frame in frames:
                sensor.send(frame)
                if pause:
                    time.sleep(pause)
        heard = []
        while (event := receive(events, "gesture", "leave"))["type"] == "gesture":
            heard.append(event)
    return heard


def latencies_ms(server, frames, pause):
    """From the moment that the server stamps an event to its packet's arrival in this process."""
    receiver = OscReceiver()
    server.api.put("/api/outputs/osc", json={"port": receiver.port}).raise_for_status()

    def listen():
        arrivals = []
        while not (packet := receiver.socket.recv(1024)).startswith(b"/test"):
            if packet.startswith(b"/gesture\0"):
                arrivals.append(time.time())
        return arrivals

    with receiver.socket, ThreadPoolExecutor() as pool:
        listening = pool.submit(listen)
        events = play(server, frames, pause)
        time.sleep(0.2)
        server.api.post("/api/outputs/osc/test")
        pairs = zip(events, listening.result(), strict=True)
    server.api.delete("/api/outputs/osc")
    return [1e3 * (arrival - event["at"]) for event, arrival in pairs]


def frames_a_second(server, frames, name, settings):
    if name:
        server.api.put(f"/api/outputs/{name}", json=settings).raise_for_status()
    began = time.perf_counter()
    play(server, frames)
    rate = len(frames) / (time.perf_counter() - began)
    if name:
        server.api.delete(f"/api/outputs/{name}")
    return rate


def main():
    with serving("--sensor", "none") as server, socket.socket() as closed, socket.socket() as mute:
        for move in DEMO_MOVES:
            server.teach(move, perform(move))
        for title, pause in (("a frame every 2 ms", 0.002), ("frames flat out", 0.0)):
            delays = latencies_ms(server, stream(1, 60), pause)
            print(
                f"event to OSC packet, {title}: median {statistics.median(delays):.2f} ms, 95th "
                f"percentile {statistics.quantiles(delays, n=20)[-1]:.2f} ms, of {len(delays)}"
            )

        for port in (closed, mute):
            port.bind(("127.0.0.1", 0))
        mute.listen(64)
        cases = {"no output": (None, None)} | {
            title: ("mqtt", {"host": "127.0.0.1", "port": port.getsockname()[1]})
            for title, port in (("broker down", closed), ("broker silent", mute))
        }
        frames, rates = stream(6, 20), {title: [] for title in cases}
        for _ in range(ROUNDS):
            for title in random.sample(list(cases), len(cases)):
                rates[title].append(frames_a_second(server, frames, *cases[title]))
        for title, each in rates.items():
            print(
                f"frames a second with six people, {title}: median {statistics.median(each):.0f}, "
                f"from {min(each):.0f} to {max(each):.0f}"
            )


if __name__ == "__main__":
    main()
