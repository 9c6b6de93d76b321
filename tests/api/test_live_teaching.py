from concurrent.futures import ThreadPoolExecutor

from sensor_drivers.performer import Scene, merge
from sensor_drivers.recording import RecordingWriter
from tests.serving import counts, named, performing, receive, send_frames


def test_the_last_seconds_can_be_taught(server):
    server.play(performing("clap", "circle"), "room")
    lesson = {"last_seconds": 4, "sensor": "room"}
    assert server.api.post("/api/gestures/circle/templates", json=lesson).status_code == 201
    assert named(server.play(performing("clap", "circle", seed=4))) == ["circle"]


def test_the_next_movement_is_the_nearest_persons(server):
    def act(start):
        near = Scene(1, position=(0, 2), start=start).rest(3).move("circle").rest(1.5)
        far = Scene(2, position=(1, 3.5), start=start).rest(0.5).move("kick").rest(4)
        return merge({"far": far, "near": near})

    lesson = {"next_movement": True, "sensor": "room"}
    with server.socket("/ws/events") as events, server.socket("/ws/sensors/room") as sensor:
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(server.api.post, "/api/gestures/circle/templates", json=lesson)
            start = 0
            while not answer.done():  # The request arrives at some point between the acts.
                receive(events, "sensor")
                send_frames(sensor, act(start := start + 100))
                receive(events, "sensor")
        assert answer.result().status_code == 201
    assert named(server.play(performing("kick", "circle"))) == ["circle"]


def test_waiting_in_vain_stores_nothing(server):
    server.play(performing(), "room")
    lesson = {"next_movement": True, "timeout_seconds": 0.1, "sensor": "room"}
    answer = server.api.post("/api/gestures/a/templates", json=lesson)
    assert (answer.status_code, counts(server)) == (409, {})
    assert "no movement" in answer.json()["detail"]


def test_an_uploaded_file_is_reviewed_and_a_span_of_it_taught(server, tmp_path):
    scene = Scene(1).rest(1).move("clap").rest(2).move("circle").rest(1)
    with RecordingWriter(tmp_path / "both.jsonl") as writer:
        for frame in scene.frames("1"):
            writer.write(frame)
    file = (tmp_path / "both.jsonl").read_bytes()
    take = server.api.post("/api/takes/file?filename=../both.jsonl", content=file).json()
    assert counts(server) == {}
    _, start, end = scene.spans[1][:3]
    lesson = {"take": take["id"], "start": start - 0.3, "end": end + 0.3}
    server.api.post("/api/gestures/circle/templates", json=lesson).raise_for_status()
    assert named(server.play(performing("clap", "circle"))) == ["circle"]


def test_a_bad_upload_names_the_file_and_no_folder(server):
    answer = server.api.post("/api/takes/file?filename=notes.txt", content=b"milk, eggs")
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("notes.txt: ")


def test_a_request_names_exactly_one_clip(server):
    for body in ({}, {"last_seconds": 2, "next_movement": True}):
        assert "give one of" in server.api.post("/api/takes", json=body).json()["detail"]
    assert server.api.post("/api/takes", json={"take": "old"}).status_code == 410
