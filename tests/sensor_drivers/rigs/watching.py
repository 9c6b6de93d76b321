"""Waiting for things that happen in other processes."""

import time

PATIENCE_S = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome


def take(driver, count):
    return [eventually(lambda: driver.read(0.25)) for _ in range(count)]
