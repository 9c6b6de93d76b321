"""MSR-Action3D: 20 rows of `x y z confidence` a frame, and depth in a MATLAB file."""

from __future__ import annotations

import io

import numpy as np

from sensor_drivers.formats import clocks
from sensor_drivers.formats.contents import Recording, Request, from_clip
from sensor_drivers.frames import Clip

FPS = 15
ORDER = (
    *("shoulder_left", "shoulder_right", "spine_shoulder", "spine_mid"),
    *("hip_left", "hip_right", "spine_base", "elbow_left", "elbow_right"),
    *("wrist_left", "wrist_right", "hand_left", "hand_right", "knee_left", "knee_right"),
    *("ankle_left", "ankle_right", "foot_left", "foot_right", "head"),
)


def read(request: Request) -> Recording:
    rows = np.loadtxt(io.StringIO(request.text()), np.float32, ndmin=2).reshape(-1, 20, 4)
    times = clocks.steady(request, len(rows), FPS)
    depth = None
    if request.depth:
        from scipy.io import loadmat

        name = request.path.name.partition("_skeleton")[0] + "_sdepth.mat"
        for folder in (request.path.parent, request.path.parent.parent / "depth"):
            if (folder / name).is_file():
                raw = loadmat(folder / name)["depth"].transpose(2, 0, 1)
                depth = np.ascontiguousarray(
                    np.where(raw > 0, raw * np.float32(4.9) + 130, 0), np.uint16
                )
    return from_clip(
        request, "MSR-Action3D", Clip.from_arrays(ORDER, times, rows[..., :3], rows[..., 3], depth)
    )
