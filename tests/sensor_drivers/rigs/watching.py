"""Waiting for things that happen in other processes."""

import subprocess
import threading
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
    """A command in the background, with its output in the file `log`.

    The output goes through a pipe, since Python under Wine cannot start with a file for it.
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(command, env=environment, **pipes)

    def copy():
        with process.stdout as lines, log.open("wb", buffering=0) as output:
            output.writelines(lines)

    log.touch()
    threading.Thread(target=copy, daemon=True).start()
    try:
        yield process
    finally:
        process.kill()
        process.stdin.close()
        process.wait()
