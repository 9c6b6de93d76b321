"""MSR-Action3D: 20 rows of `x y z confidence` a frame, and depth in a MATLAB file."""

from __future__ import annotations

import io
import struct
import zlib
from pathlib import Path

import numpy as np

from sensor_drivers.formats import anatomy, cells, clocks, joint_names, limits, space, states
from sensor_drivers.formats.contents import Recording, Request, from_clip
from sensor_drivers.frames import Clip
from sensor_drivers.skeleton import JOINTS

FPS = 15
_HEADER_BYTES = 128
_COMPRESSED = 15  # the type of a zlib-compressed variable in a MATLAB 5 file


def read(request: Request) -> Recording:
    rows = cells.number_rows(request.text(), 4)
    if len(rows) % 20:
        raise ValueError(
            f"it has {len(rows)} rows of four numbers, but MSR-Action3D has 20 to a frame; "
            "a table in another layout needs a header that names its columns"
        )
    rows[:, 3] = states.confidence(rows[:, 3])
    values = rows.reshape(-1, 20, 4)
    if not values[..., :3].any():
        raise ValueError("nobody is tracked in any frame")
    order = anatomy.best_order(values)[1]
    if not order:
        raise ValueError(
            "its rows form no body in MSR-Action3D's order of joints; that set's files in screen "
            "coordinates cannot be used, only those named *_skeleton3D.txt"
        )
    if order != "MSR-Action3D":
        request.notes.append(f"the joints are taken to be in {order}'s order, which fits a body")
    skeletons = joint_names.arranged(values, joint_names.ORDERS[order])
    space.settle(request, skeletons, axes="kinect")
    times = clocks.steady(request, len(values), FPS)
    clip = Clip(times, skeletons)
    if request.depth and (depth := _depth(request, len(values))) is not None:
        clip = Clip.from_arrays(JOINTS, times, clip.positions, clip.confidence, depth)
    return from_clip(request, "MSR-Action3D", clip)


def _depth(request: Request, frames: int) -> np.ndarray | None:
    name = request.path.stem.partition("_skeleton")[0] + "_sdepth.mat"
    folder = request.path.absolute().parent
    path = next((p for p in (folder / name, folder.parent / "depth" / name) if p.is_file()), None)
    if path is None:
        request.notes.append("no depth: there is no *_sdepth.mat beside it or in ../depth")
        return None
    try:
        raw = _matlab_array(path, "depth")
    except ValueError as fault:
        raise ValueError(f"{name}: {fault}") from None
    if raw.shape[2] != frames:
        raise ValueError(f"it has {frames} frames, but {name} has {raw.shape[2]}")
    millimetres = np.zeros((frames, *raw.shape[:2]), np.uint16)
    for image, values in zip(millimetres, raw.transpose(2, 0, 1), strict=True):
        # The set's values are not millimetres. This line was fitted against its skeletons.
        body = values > 0
        image[body] = np.minimum(values[body].astype(np.float32) * np.float32(4.9) + 130, 65535)
    return millimetres


def _matlab_array(path: Path, name: str) -> np.ndarray:
    from scipy.io import loadmat, whosmat

    limits.check(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
    file = _unpacked(path.read_bytes())
    try:
        shape, kind = {entry[0]: entry[1:] for entry in whosmat(file)}.get(name, ((), ""))
        numeric = len(shape) == 3 and ("int" in kind or kind in ("double", "single"))
        array = loadmat(file, variable_names=[name])[name] if numeric else None
    except Exception as fault:  # scipy raises many kinds for a damaged file
        raise ValueError(f"not a readable MATLAB 5 file ({fault})") from None
    if array is None or np.iscomplexobj(array):
        raise ValueError(f"it holds no array named {name} of height x width x frames")
    limits.check(2 * array.size, limits.MAX_DEPTH_BYTES, "bytes of depth")
    return array


def _unpacked(data: bytes) -> io.BytesIO:
    """The same file without compression, since scipy would unpack any amount."""
    file, offset = io.BytesIO(), _HEADER_BYTES
    file.write(data[:offset])
    try:
        for _ in range(100):
            if offset >= len(data):
                return file
            kind, size = struct.unpack_from("<II", data, offset)
            variable = data[offset : offset + 8 + size]
            offset += len(variable)
            if kind == _COMPRESSED:
                stated = struct.unpack("<II", zlib.decompressobj().decompress(variable[8:], 8))[1]
                limits.check(file.tell() + stated, limits.MAX_DEPTH_BYTES, "bytes of depth")
                stream = zlib.decompressobj()
                variable = stream.decompress(variable[8:], 8 + stated + 1)
                if not stream.eof or variable[0] == _COMPRESSED:
                    break
            file.write(variable)
    except (struct.error, zlib.error):
        pass
    raise ValueError("not a readable MATLAB 5 file")
