"""A driver that fails in the ways that native libraries do."""

import ctypes
import os
import sys
import time

from sensor_drivers import DriverError, DriverUnavailableError, EndOfStream, Frame


class Misbehaving:
    """Gives `frames` frames, the first with its process id for a time, then does `fault`."""

    def __init__(self, fault, frames=1):
        self.fault, self.times = fault, iter([os.getpid(), *range(1, frames)])

    def __enter__(self):
        os.write(1, b"chatter on standard output\n")
        if self.fault == "unavailable":
            print("Downloading", file=sys.stderr)
            raise DriverUnavailableError("install it")
        return self

    def __exit__(self, *exception):
        pass

    def read(self, timeout_s):
        if (seconds := next(self.times, None)) is not None:
            return Frame(seconds)
        match self.fault:
            case "end":
                raise EndOfStream
            case "lost":
                raise DriverError("unplugged")
            case "bug":
                raise KeyError("joint")
            case "crash":
                os.write(2, b"libusb: assertion failed\n")
                os._exit(3)
            case "hang":
                time.sleep(100)
            case "hang_with_gil":
                ctypes.PyDLL(None).sleep(100)
        time.sleep(timeout_s)
        return None
