"""Key presses: a tap for a gesture, and keys held down for as long as a pose."""

from __future__ import annotations

import time
from typing import Any

from gesture_server.outputs.output import Gesture, Output
from gesture_server.outputs.pairs import Levels, Message, holder
from gesture_server.outputs.settings import KeySettings

# Long enough for a game that polls the keyboard once a frame.
_TAP_S = 0.04
_HARMLESS_KEY = "shift"


class KeyOutput(Output[KeySettings]):
    name = "keys"
    takes = frozenset({"gesture", "pose_start", "pose_end"})

    def send(self, message: Message) -> None:
        if message["gesture"] in self.settings.bindings:
            super().send(message)

    def test(self, gesture: Gesture | None) -> None:
        if gesture and gesture.id not in self.settings.bindings:
            raise ValueError(f"no key is bound to {gesture.id}")
        super().test(gesture)

    def _prepare(self) -> None:
        try:
            from pynput import keyboard

            self._keyboard = keyboard.Controller()
        except ModuleNotFoundError:
            raise ValueError(
                'keys need pynput: run pip install ".[keys]" in the project\'s folder'
            ) from None
        except Exception as error:  # pynput passes on whatever its platform's library raises.
            cause = str(error).splitlines()[0]
            raise ValueError(f"keys need a desktop session (on Linux, X11): {cause}") from None
        names = {name for chord in self.settings.bindings.values() for name in chord.split("+")}
        self._keys = {name: self._key_named(name) for name in {_HARMLESS_KEY, *names}}
        self._down = Levels()

    def _key_named(self, name: str) -> Any:
        from pynput.keyboard import Key, KeyCode

        name = "+" if name == "plus" else name
        if len(name) > 1:
            if name not in Key.__members__:
                raise ValueError(f"this system has no {name} key")
            return Key[name]
        # On X11 pynput fakes a character with XSendEvent, which many programs ignore, but presses
        # a key code for real. That serves the characters that the layout has unshifted.
        _, shifted = getattr(self._keyboard, "keyboard_mapping", {}).get(ord(name), (None, True))
        return name if shifted else KeyCode.from_vk(ord(name))

    def _probe(self) -> None:
        self._tap([_HARMLESS_KEY])

    def _disconnect(self) -> None:
        del self._keyboard

    def _deliver(self, message: Message) -> None:
        gesture = message["gesture"]
        chord = self.settings.bindings[gesture].split("+")
        if message["type"] == "gesture":
            self._tap(chord)
        else:
            self._hold(chord, (gesture, *holder(message)), message["type"] == "pose_start")
        self._report("ready")

    def _tap(self, chord: list[str]) -> None:
        try:
            self._hold(chord, "tap", True)
            time.sleep(_TAP_S)
        finally:
            self._hold(chord, "tap", False)

    def _hold(self, chord: list[str], who: object, down: bool) -> None:
        """A key that several poses hold comes up when the last lets go."""
        for name in chord if down else reversed(chord):
            if self._down.set(name, who, down):
                self._keyboard.touch(self._keys[name], down)
