"""What a body is, and where frames come from. Importing this package loads no sensor SDK."""

from sensor_drivers.driver import Driver, DriverError, DriverUnavailableError, EndOfStream
from sensor_drivers.formats import read_clip
from sensor_drivers.frames import Body, Clip, Frame, Silhouette
from sensor_drivers.skeleton import JOINTS

__all__ = [
    "JOINTS",
    "Body",
    "Clip",
    "Driver",
    "DriverError",
    "DriverUnavailableError",
    "EndOfStream",
    "Frame",
    "Silhouette",
    "read_clip",
]
