"""What was taught, for the skeleton and for depth, as one immutable value."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gesture_server.fusion.reranker import Reranker, span_of
from gesture_server.recognition.controls import Controls
from gesture_server.recognition.pipeline import Pipeline
from gesture_server.recognition.results import Event
from gesture_server.recognition.settings import Example, GestureSettings, Method
from gesture_server.recognition.snapshot import Snapshot
from sensor_drivers import Clip, Frame
from sensor_drivers.history import History


@dataclass(frozen=True)
class Knowledge:
    snapshot: Snapshot
    reranker: Reranker

    @classmethod
    def empty(cls, method: Method) -> Knowledge:
        return cls(Snapshot.empty(method), Reranker())

    def changed(
        self,
        add: Sequence[Example] = (),
        remove: Collection[int] = (),
        gestures: Mapping[str, GestureSettings] | None = None,
        sensitivity: float | None = None,
    ) -> Knowledge:
        """As `Snapshot.changed`."""
        skeletons = [e._replace(clip=replace(e.clip, depth=None)) for e in add]
        snapshot = self.snapshot.changed(skeletons, remove, gestures, sensitivity)
        return Knowledge(snapshot, self.reranker.changed(add, remove))

    def fused(self, event: Event, around: Clip | None) -> Event:
        """The event once depth has had its say. `around` holds at least `span_of(event)`."""
        if not self.reranker or event.type != "gesture" or around is None or around.depth is None:
            return event
        return self.reranker.rerank(event, around.between(*span_of(event)), self.snapshot)

    def events(self, frames: Iterable[Frame], controls: Controls) -> Iterator[Event]:
        """Every event that a server would send for this stream."""
        pipeline, history = Pipeline(self.snapshot, controls), History()
        fusing = bool(self.reranker)

        def settled(events: list[Event]) -> Iterator[Event]:
            for event in events:
                yield self.fused(event, history.clip(event.body, *span_of(event)))

        for frame in frames:
            if fusing:
                history.add(frame)
            if events := pipeline.push(frame):
                yield from settled(events)
        yield from settled(pipeline.finish())
