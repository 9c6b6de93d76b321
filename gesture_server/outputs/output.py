"""What all outputs share: a thread of their own behind a bounded queue."""

from __future__ import annotations

import atexit
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel

from gesture_server.outputs.pairs import START_OF, Message, Pairs
from gesture_server.outputs.settings import CommonSettings

MAX_QUEUED = 1024
# A lamp or a slide that answers later than this would only surprise.
STALE_S = 1.0

_MAX_QUEUED_BEFORE_STREAMS = 64
_STREAMS = frozenset({"progress", "hands", "skeletons"})
_RETRY_S = 5.0
_CLOSE_S = 1.0
_TEST_S = 5.0
_TEST_HOLD_S = 0.5

log = logging.getLogger(__name__)

Settings = TypeVar("Settings", bound=CommonSettings)
State = Literal["off", "connecting", "ready", "error"]


class OutputError(OSError):
    """An output cannot deliver."""


class Gesture(NamedTuple):
    id: str
    name: str
    kind: str


class OutputStatus(BaseModel):
    """`withheld` counts the gestures and poses kept back because their source is simulated."""

    state: State = "off"
    detail: str | None = None
    sent: int = 0
    dropped: int = 0
    withheld: int = 0


class Output(ABC, Generic[Settings]):
    """Once started, everything but `send`, `later`, `test` and `close` runs on its thread."""

    name: ClassVar[str]
    # The types of message that it passes on.
    takes: frozenset[str]

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.status = OutputStatus(state="connecting")
        self.gestures: list[Gesture] | None = None
        self._prepared = False
        self._pairs = Pairs()
        self._queue: deque[tuple[float, Message]] = deque()
        self._timers: dict[str, tuple[float, Callable[[], None]]] = {}
        self._changed = threading.Condition()
        self._closing = False
        self._released = threading.Event()

    @abstractmethod
    def _prepare(self) -> None:
        """Get ready, without reaching out. ValueError names what is wrong with the settings."""

    @abstractmethod
    def _deliver(self, message: Message) -> None: ...

    @abstractmethod
    def _probe(self) -> None:
        """Send something harmless."""

    def _connect(self) -> None:
        self._report("ready")

    @abstractmethod
    def _disconnect(self) -> None: ...

    def announce(self, gestures: list[Gesture]) -> None:
        self.gestures = gestures

    def yield_to(self, successor: Settings | None) -> None:
        """Called before `close` when the user has changed this output or switched it off."""

    def prepare(self) -> None:
        if not self._prepared:
            self._prepare()
            self._prepared = True

    def start(self) -> None:
        self.later(0, "open", self._open)
        threading.Thread(target=self._run, name=f"{self.name} output", daemon=True).start()
        atexit.register(self.close)

    def send(self, message: Message) -> None:
        """Never waits. When the queue is full only the end of a state that began gets in."""
        kind = message["type"]
        with self._changed:
            room = _MAX_QUEUED_BEFORE_STREAMS if kind in _STREAMS else MAX_QUEUED
            if kind not in START_OF and (self._closing or len(self._queue) >= room):
                self.status.dropped += 1
            elif self._pairs.note(message) or kind not in START_OF:
                self._queue.append((time.monotonic(), message))
                self._changed.notify()

    def later(self, seconds: float, key: str, job: Callable[[], None]) -> None:
        """Run a job on the output's thread, in place of any that waits under the same key."""
        with self._changed:
            self._timers[key] = (time.monotonic() + seconds, job)
            self._changed.notify()

    def test(self, gesture: Gesture | None) -> None:
        """Send a harmless message, and then the gesture as if performed. Raises OutputError."""
        done: Future[None] = Future()

        def attempt() -> None:
            try:
                self.prepare()
                self._probe()
                done.set_result(None)
            except Exception as error:
                done.set_exception(OutputError(f"{self.name}: {error}"))

        self.later(0, f"test {id(done)}", attempt)
        try:
            done.result(_TEST_S)
        except TimeoutError:
            raise OutputError(f"{self.name}: no answer in {_TEST_S:g} s") from None
        if gesture:
            start = {"type": "pose_start" if gesture.kind == "pose" else "gesture"}
            start |= {"gesture": gesture.id, "sensor": "test", "body": "test"}
            message = start | {"simulated": True, "slot": 1, "score": 1.0, "side": None}
            self.send(message)
            if gesture.kind == "pose":
                end = partial(self.send, message | {"type": "pose_end"})
                self.later(_TEST_HOLD_S, f"test {gesture.id}", end)

    def close(self) -> None:
        """End whatever is held, waiting a second at most."""
        atexit.unregister(self.close)
        with self._changed:
            self._closing = True
            for end in self._pairs.ends():
                self.send(end)
            self._changed.notify()
        self._released.wait(_CLOSE_S)

    def _report(self, state: State, detail: str | None = None) -> None:
        if state == "error" and detail != self.status.detail:
            log.warning("%s output: %s", self.name, detail)
        self.status.state, self.status.detail = state, detail

    def _open(self) -> None:
        try:
            self.prepare()
        except ValueError as error:
            self._report("error", str(error))
            self.later(_RETRY_S, "open", self._open)
        else:
            self._connect()

    def _run(self) -> None:
        while job := self._next_job():
            self._attempt(job)
        if self._prepared:
            self._attempt(self._disconnect)
        self._released.set()

    def _attempt(self, job: Callable[[], object]) -> bool:
        try:
            job()
        except Exception as error:  # One failure must not strand what is still held.
            self._report("error", str(error) or type(error).__name__)
            return False
        return True

    def _next_job(self) -> Callable[[], object] | None:
        with self._changed:
            while self._queue or not self._closing:
                wait = None
                if self._timers:
                    key = min(self._timers, key=lambda key: self._timers[key][0])
                    if (wait := self._timers[key][0] - time.monotonic()) <= 0:
                        return self._timers.pop(key)[1]
                if self._queue:
                    return partial(self._pass_on, *self._queue.popleft())
                self._changed.wait(wait)
        return None

    def _pass_on(self, queued: float, message: Message) -> None:
        momentary = message["type"] in ("gesture", "hands", "skeletons")
        stale = momentary and time.monotonic() - queued > STALE_S
        if self._prepared and not stale and self._attempt(partial(self._deliver, message)):
            self.status.sent += 1
        else:
            self.status.dropped += 1
