"""A real Chromium, and a sensor that does what it is told."""

import threading
from contextlib import contextmanager, suppress

from playwright.sync_api import expect, sync_playwright
from websockets import ConnectionClosed

from sensor_drivers.performer import Scene
from tests import needs
from tests.serving import PATIENCE_S, send_frames

PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1280, "height": 800}

expect.set_options(timeout=1000 * PATIENCE_S)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=needs.program("chromium"), args=["--disable-gpu"]
        )


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def choose_file(page, label, path):
    with page.expect_file_chooser() as chooser:
        button(page, label).click()
    chooser.value.set_files(path)


class Actor:
    """Stands in front of a remote sensor. What it is asked to do is sent at once, unpaced."""

    def __init__(self, socket):
        self._socket, self._scene, self._lock = socket, Scene(7), threading.Lock()

    def act(self, script):
        with self._lock:
            send_frames(self._socket, script(self._scene).frames())
            self._scene.cut()

    def move(self, name):
        self.act(lambda scene: scene.rest(1).move(name).rest(1.5))

    def idle_until(self, stop):
        with suppress(ConnectionClosed):
            while not stop.wait(0.1):
                self.act(lambda scene: scene.rest(0.1))


@contextmanager
def acting(server, sensor="stage"):
    with server.socket(f"/ws/sensors/{sensor}") as socket:
        actor, stop = Actor(socket), threading.Event()
        idling = threading.Thread(target=actor.idle_until, args=[stop])
        idling.start()
        try:
            yield actor
        finally:
            stop.set()
            idling.join()
