"""Loads the sensor libraries on demand. Each failure is one message with its remedy."""

from __future__ import annotations

import importlib
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from sensor_drivers.driver import DriverUnavailableError

# Later releases send usage statistics to Google, and have no switch for it.
MEDIAPIPE_VERSION = "0.10.33"
PYKINECT2_VERSION = "0.1.0"
GRAPHICS_PACKAGES = "libegl1 libgles2 libgl1 libglib2.0-0"

# What keeps pykinect2 from importing on 64-bit Python with a current comtypes.
_PYKINECT2_MENDS = {
    "assert sizeof(tagSTATSTG) == 72": "assert sizeof(tagSTATSTG) in (72, 80)",
    "from comtypes import _check_version; _check_version('')": "",
    "INT_PTR = c_int": "INT_PTR = c_ssize_t",
}


def opencv() -> ModuleType:
    return _imported("cv2", _vision_remedy())


def mediapipe() -> ModuleType:
    module = _imported("mediapipe", _vision_remedy())
    if module.__version__ != MEDIAPIPE_VERSION:
        raise DriverUnavailableError(
            f"mediapipe is {module.__version__}, and only {MEDIAPIPE_VERSION} is known to send no "
            f"usage data; run: pip install mediapipe=={MEDIAPIPE_VERSION}"
        )
    try:
        importlib.import_module(
            "mediapipe.tasks.python.core.mediapipe_c_bindings"
        ).load_raw_library()
    except OSError as error:
        raise DriverUnavailableError(
            f"mediapipe does not load ({error}); {_vision_remedy()}"
        ) from None
    return module


def freenect() -> ModuleType:
    native = {
        "linux": "sudo apt install build-essential libfreenect-dev libusb-1.0-0-dev",
        "darwin": "brew install libfreenect",
    }.get(sys.platform, "a build of libfreenect")
    return _imported("freenect", f"run {native}, then {_pip('kinect1')}")


@cache
def pykinect2() -> ModuleType:
    """pykinect2's COM interfaces, mended in memory."""
    if sys.platform != "win32":
        raise DriverUnavailableError(
            "Kinect v2 tracks bodies only on Windows; plug it in there and run: "
            "gesture-server forward --sensor kinect2 --to http://THIS-MACHINE:8765"
        )
    remedy = f"run {_pip('kinect2')}"
    _imported("comtypes", remedy)
    path = Path(_imported("pykinect2", remedy).__path__[0], "PyKinectV2.py")
    source = path.read_text("latin-1")
    for fault, mend in _PYKINECT2_MENDS.items():
        if fault not in source:
            raise DriverUnavailableError(
                f"pykinect2 is not the published {PYKINECT2_VERSION}; run: "
                f"pip install --force-reinstall --no-deps pykinect2=={PYKINECT2_VERSION}"
            )
        source = source.replace(fault, mend)
    module = ModuleType("PyKinectV2")
    try:
        exec(compile(source, path, "exec"), vars(module))
    except OSError:
        raise DriverUnavailableError(
            "Kinect20.dll does not load; install Microsoft's Kinect for Windows Runtime or SDK 2.0"
        ) from None
    return module


def _imported(name: str, remedy: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (ImportError, OSError, ValueError) as error:  # ValueError: built for another numpy
        raise DriverUnavailableError(f"{name} does not import ({error}); {remedy}") from None


def _vision_remedy() -> str:
    system = f"sudo apt install {GRAPHICS_PACKAGES}, then " if sys.platform == "linux" else ""
    return f"run {system}{_pip('webcam')}"


def _pip(extra: str) -> str:
    return f'pip install ".[{extra}]" in the gesture-server folder'
