"""The one path from frames to events, for the server, `spot` and `evaluate` alike."""

from __future__ import annotations

from dataclasses import replace

from gesture_server.recognition.controls import Controls
from gesture_server.recognition.matcher import Spotter
from gesture_server.recognition.results import Event
from gesture_server.recognition.snapshot import Snapshot
from sensor_drivers import Frame

LOST_AFTER_S = 0.5


class Pipeline:
    """Follows the bodies of one sensor."""

    def __init__(self, snapshot: Snapshot, controls: Controls, sensor: str = "") -> None:
        self._snapshot = snapshot
        self._spotters: dict[str, Spotter] = {}
        self._seen: dict[str, float] = {}

    def use(self, snapshot: Snapshot, controls: Controls) -> None:
        """Takes effect on the next frame."""
        self._snapshot = snapshot
        for spotter in self._spotters.values():
            spotter.use(snapshot.motions)

    def push(self, frame: Frame, progress: bool = False) -> list[Event]:
        """The events that this frame settles. `progress` adds `progress` and `cancel` events."""
        events: list[Event] = []
        for body_id in [i for i, at in self._seen.items() if abs(frame.time - at) > LOST_AFTER_S]:
            del self._seen[body_id], self._spotters[body_id]
        for body in sorted(frame.bodies, key=lambda body: body.id):
            if body.id not in self._spotters:
                self._spotters[body.id] = self._snapshot.motions.spotter()
            elif frame.time <= self._seen[body.id]:
                continue
            self._seen[body.id] = frame.time
            for event in self._spotters[body.id].push(frame.time, body.skeleton):
                events.append(replace(event, body=body.id))
        return events + self.finish() if frame.last else events

    def finish(self) -> list[Event]:
        """The stream ended cleanly: report what is waiting, and let everyone go."""
        waiting = [replace(e, body=i) for i, s in self._spotters.items() for e in s.finish()]
        return waiting + self.cancel()

    def cancel(self) -> list[Event]:
        """The stream stalled: drop what is waiting, and let everyone go."""
        self._spotters.clear()
        self._seen.clear()
        return []
