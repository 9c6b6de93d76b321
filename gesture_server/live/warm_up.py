"""Running every kernel once, so that no user's frame waits for the compiler."""

from __future__ import annotations

from gesture_server.fusion import reranker
from gesture_server.recognition.controls import Controls
from gesture_server.recognition.movements import MovementFinder
from gesture_server.recognition.pipeline import Pipeline
from gesture_server.recognition.settings import Example, GestureSettings, Method
from gesture_server.recognition.snapshot import Snapshot
from sensor_drivers.performer import perform


def warm_up(method: Method, *, depth: bool) -> None:
    swipe = perform("swipe_left")
    clips = {"swipe": swipe, "clap": perform("clap"), "pose": perform("t_pose")}
    examples = [Example(id, *taught) for id, taught in enumerate(clips.items())]
    snapshot = Snapshot.empty(method).changed(examples, (), {"pose": GestureSettings("pose")})
    snapshot.review("swipe", swipe)
    snapshot.classify(swipe)
    snapshot.profiles()
    snapshot.suggestions()
    pipeline, finder = Pipeline(snapshot, Controls()), MovementFinder()
    for frame in swipe.frames():
        pipeline.push(frame, progress=True)
        finder.push(frame.time, frame.bodies[0].skeleton)
    pipeline.finish()
    finder.finish()
    if depth:
        reranker.warm_up()
