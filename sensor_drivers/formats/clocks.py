"""A file's clock, in seconds."""

from __future__ import annotations

import numpy as np

from sensor_drivers.formats.contents import Request


def steady(request: Request, frames: int, usual_fps: float = 30) -> np.ndarray:
    """The clock of a file that has none."""
    if request.fps is None:
        request.notes.append(f"no clock, so taken as {usual_fps:g} fps; --fps sets another rate")
    return np.arange(frames) / (request.fps or usual_fps)
