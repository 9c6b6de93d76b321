"""Waiting for things that happen in other processes."""

import subprocess
from contextlib import contextmanager

from tests.serving import wait_for


def take(driver, count):
    return [wait_for(lambda: driver.read(0.25)) for _ in range(count)]


def status(server, name, **expected):
    """The sensor's status, once it has these values."""

    def matching():
        sensors = server.get("/api/sensors")
        return [s for s in sensors if s["name"] == name and expected.items() <= s.items()]

    return wait_for(matching)[0]


@contextmanager
def running(command, log, environment=None):
    """A command in the background, with its output in the file `log`."""
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
