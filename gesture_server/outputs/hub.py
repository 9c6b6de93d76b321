"""The outputs of one server, behind one object."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable
from typing import Any, get_args

from gesture_server.outputs.output import Gesture, Output, OutputStatus
from gesture_server.outputs.pairs import START_OF, Message, Pairs
from gesture_server.outputs.settings import CommonSettings, OutputName, OutputSettings

KEYS_NEED_FLAG = "the server presses keys only when started with --keys"

_NAMES: tuple[OutputName, ...] = get_args(OutputName)
_ON_REQUEST = frozenset({"progress", "hands", "skeletons"})

log = logging.getLogger(__name__)


class Outputs:
    """Safe to call from any thread. `wants` names the streams that some output takes."""

    def __init__(self, keys_allowed: bool, force_simulated: bool = False) -> None:
        self.keys_allowed = keys_allowed
        self.force_simulated = force_simulated
        self.settings = OutputSettings()
        self.wants: frozenset[str] = frozenset()
        self._running: dict[OutputName, Output[Any]] = {}
        self._gestures: list[Gesture] | None = None
        self._states = Pairs()
        self._sending = threading.Lock()
        self._configuring = threading.Lock()

    def configure(self, settings: OutputSettings, *, strict: bool = True) -> None:
        """Restart the outputs whose settings differ. On ValueError nothing has changed.

        Without `strict`, as at start-up, an output that cannot open shows why and keeps trying.
        """
        with self._configuring:
            self._apply(settings, strict, lambda: None)

    def change(
        self, name: OutputName, chosen: CommonSettings | None, commit: Callable[[], None]
    ) -> None:
        """Set one output. `commit` runs once the settings prove good; if it raises, none apply."""
        with self._configuring:
            self._apply(self.settings.model_copy(update={name: chosen}), True, commit)

    def send(self, message: Message) -> None:
        """Hand a message to every output that takes it. Never waits on one."""
        with self._sending:
            if message["type"] not in _ON_REQUEST:
                self._states.note(message)
            for output in self._running.values():
                self._offer(output, message)

    def announce(self, gestures: Iterable[tuple[str, str, str]]) -> None:
        """The library's gestures: id, display name and kind."""
        with self._sending:
            self._gestures = sorted(Gesture(*gesture) for gesture in gestures)
            for output in self._running.values():
                output.announce(self._gestures)

    def status(self) -> dict[OutputName, OutputStatus]:
        statuses = {name: OutputStatus() for name in _NAMES}
        if not self.keys_allowed:
            statuses["keys"].detail = KEYS_NEED_FLAG
        with self._sending:
            return statuses | {name: o.status.model_copy() for name, o in self._running.items()}

    def test(self, name: OutputName, gesture: str | None = None) -> None:
        """Send a harmless message and, if one is named, a gesture as if it had been performed.

        Raises ValueError if there is no such output or gesture, and OutputError if it fails.
        """
        if (output := self._running.get(name)) is None:
            raise ValueError(self.status()[name].detail or f"the {name} output is not configured")
        known = next((g for g in self._gestures or () if g.id == gesture), None)
        if gesture is not None and known is None:
            raise ValueError(f"there is no gesture {gesture!r}")
        output.test(known)

    def close(self) -> None:
        """Release held keys, end what else is held, and disconnect."""
        with self._configuring:
            for name in reversed(_NAMES):
                self._swap(name, None)
            self.settings = OutputSettings()

    def _apply(self, settings: OutputSettings, strict: bool, commit: Callable[[], None]) -> None:
        changed = [n for n in _NAMES if getattr(settings, n) != getattr(self.settings, n)]
        fresh = {name: self._built(name, settings) for name in changed}
        for output in fresh.values():
            if output and strict:
                output.prepare()
        commit()
        for name, output in fresh.items():
            if name in self._running:
                self._running[name].yield_to(getattr(settings, name))
            self._swap(name, output)
        self.settings = settings

    def _built(self, name: OutputName, settings: OutputSettings) -> Output[Any] | None:
        if name == "osc" and settings.osc:
            from gesture_server.outputs.osc import OscOutput

            return OscOutput(settings.osc)
        if name == "mqtt" and settings.mqtt:
            from gesture_server.outputs.mqtt import MqttOutput

            return MqttOutput(settings.mqtt)
        if name == "keys" and settings.keys and self.keys_allowed:
            from gesture_server.outputs.keys import KeyOutput

            return KeyOutput(settings.keys)
        return None

    def _swap(self, name: OutputName, output: Output[Any] | None) -> None:
        with self._sending:
            old = self._running.pop(name, None)
        if old:
            old.close()
        with self._sending:
            if output:
                self._running[name] = output
                output.start()
                if self._gestures is not None:
                    output.announce(self._gestures)
                for start in self._states.starts():
                    self._offer(output, start)
            self.wants = _ON_REQUEST & {kind for o in self._running.values() for kind in o.takes}

    def _offer(self, output: Output[Any], message: Message) -> None:
        kind = message["type"]
        if kind not in output.takes:
            return
        welcome = self.force_simulated or output.settings.simulated or not message["simulated"]
        if welcome or kind in START_OF:  # An output ignores the end of what it never began.
            output.send(message)
        elif kind in ("gesture", "pose_start"):
            output.status.withheld += 1
            if output.status.withheld == 1:
                log.warning(
                    "%s output: %s is simulated, so its gestures are not sent; "
                    "start with --simulated-outputs to send them",
                    output.name,
                    message["sensor"],
                )
