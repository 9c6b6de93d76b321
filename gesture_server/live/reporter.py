"""From one sensor's pipeline to the hub: events with their clips, and the views that are wanted."""

from __future__ import annotations

import heapq
import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from gesture_server.fusion.reranker import LEAD_IN_SECONDS
from gesture_server.knowledge import Knowledge
from gesture_server.live.hub import Fields, Hub
from gesture_server.recognition.people import Person
from gesture_server.recognition.pipeline import Pipeline
from gesture_server.recognition.results import Event
from sensor_drivers import Body, Clip, Frame
from sensor_drivers.history import History
from sensor_drivers.wire import body_message

log = logging.getLogger(__name__)

# Seconds kept on either side of an event: the lead-in that teaching and fusion both want.
_CLIP_MARGINS_S = {"gesture": LEAD_IN_SECONDS, "unrecognized": LEAD_IN_SECONDS, "pose_start": 0.0}
_NEAREST_SHOWN = 8
_MAX_WAITING_FOR_FUSION = 64


class Reporter:
    """With `depth`, events queue for a thread of their own, so fusion holds up no frame."""

    def __init__(self, sensor: str, hub: Hub, history: History, *, depth: bool) -> None:
        self._sensor, self._hub, self._history = sensor, hub, history
        self._fuser = ThreadPoolExecutor(1, f"fusion-{sensor}") if depth else None
        self._room = threading.Semaphore(_MAX_WAITING_FOR_FUSION)

    def events(self, events: Sequence[Event], knowledge: Knowledge, simulated: bool) -> None:
        for event in events:
            track: tuple[list[float], list[Body]] = ([], [])
            if (margin := _CLIP_MARGINS_S.get(event.type)) is not None:
                track = self._history.track(event.body, event.start - margin, event.emitted)
            if self._fuser is None:
                self._publish(event, *track, knowledge, simulated)
            else:
                self._room.acquire()
                job = self._fuser.submit(self._publish, event, *track, knowledge, simulated)
                job.add_done_callback(lambda _: self._room.release())

    def views(self, frame: Frame, pipeline: Pipeline, wants: frozenset[str]) -> None:
        origin = {"sensor": self._sensor, "simulated": frame.simulated, "time": frame.time}
        if "skeletons" in wants:
            people = pipeline.people(nearness="nearness" in wants)
            build = partial(_skeletons, origin, frame, people)
            self._hub.publish_latest("skeletons", ("skeletons", self._sensor), build)
        if "hands" in wants:
            for hands in pipeline.hands():
                fields = {"type": "hands", **origin, **hands._asdict()}
                self._hub.publish_latest("hands", ("hands", self._sensor, hands.body), fields.copy)

    def close(self) -> None:
        if self._fuser is not None:
            self._fuser.shutdown()
            self._fuser = None

    def _publish(
        self,
        event: Event,
        times: list[float],
        bodies: list[Body],
        knowledge: Knowledge,
        simulated: bool,
    ) -> None:
        clip = Clip.from_bodies(times, bodies) if times else None
        try:
            event = knowledge.fused(event, clip)
        except Exception:
            log.exception("Fusion failed; the skeleton's answer stands")
        fields = {**vars(event), "sensor": self._sensor, "simulated": simulated, "at": time.time()}
        if event.type in ("progress", "cancel"):
            key = ("progress", self._sensor, event.body, event.gesture or "")
            self._hub.publish_latest("progress", key, fields.copy)
        else:
            if clip is not None:  # Fusion sees what came after, but a label should not teach it.
                clip = clip.between(
                    times[0], max(times[0], event.end + _CLIP_MARGINS_S[event.type])
                )
            self._hub.publish_event(fields, clip)


def _skeletons(origin: Fields, frame: Frame, people: Sequence[Person]) -> Fields:
    followed = {person.body: person for person in people}
    bodies = []
    for body in frame.bodies:
        person = followed.get(body.id) or Person(body.id, 0, None, False)
        nearest = heapq.nlargest(_NEAREST_SHOWN, person.nearness, key=lambda near: near.score)
        role = {"slot": person.slot, "zone": person.zone, "in_control": person.in_control}
        bodies.append(body_message(body) | role | {"nearness": [n._asdict() for n in nearest]})
    return {"type": "skeletons", **origin, "floor": frame.floor, "bodies": bodies}
