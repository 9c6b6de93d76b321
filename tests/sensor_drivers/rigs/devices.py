"""Each sensor as something to plug in, and the environment in which its library finds it."""

import os
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tests import needs
from tests.sensor_drivers.rigs import puppet

HERE = Path(__file__).parent
REPOSITORY = HERE.parents[2]
INSTALLED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "gesture-server-tests")

# The layout of `Instant` in kinect20.c.
JOINT = np.dtype([("type", "<i4"), ("position", "<f4", 3), ("state", "<i4")])
BODY = np.dtype([("id", "<u8"), ("left", "<i4"), ("right", "<i4"), ("joints", JOINT, 25)])
INSTANT = np.dtype([("floor", "<f4", 4), ("bodies", BODY, 6)])
TRACKING_ID = 72057594037928243

_built = {}


@dataclass
class Device:
    spec: str
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)
    python: tuple[str, ...] = (sys.executable,)

    def plug(self):
        (self.folder / "plugged").touch()
        return self

    def unplug(self):
        (self.folder / "plugged").unlink()

    @property
    def environment(self):
        return os.environ | {"STAND_IN_DEVICE": str(self.folder)} | self.variables

    @property
    def options(self):
        model = [] if self.spec == "kinect2" else ["--pose-model", str(pose_model())]
        return ["--sensor", self.spec, *model]

    def command(self, *arguments):
        return [*self.python, "-m", "gesture_server", *map(str, arguments)]

    def run(self, command, timeout=120):
        """Wine wants a real standard input."""
        return subprocess.run(
            command, env=self.environment, input="", capture_output=True, text=True, timeout=timeout
        )


def installed(name):
    path = INSTALLED / name
    return path if path.exists() else needs.absent(f"{path} is missing; run .ci/sensors")


def pose_model():
    needs.module("mediapipe")
    return installed("pose.task")


def compiled(compiler, source, library):
    if source not in _built:
        flags = ["-shared", "-fPIC", "-DWIN32_LEAN_AND_MEAN"]
        subprocess.run([needs.program(compiler), *flags, HERE / source, "-o", library], check=True)
        _built[source] = library.read_bytes()
    library.write_bytes(_built[source])
    return str(library)


def video(folder, angles=puppet.ANGLES, fps=30):
    cv2, path = needs.module("cv2"), folder / "raise.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, (640, 480))
    for angle in angles:
        writer.write(puppet.images(angle)[0])
    writer.release()
    return Device(f"video:{path}", folder)


def webcam(folder):
    pose_model()
    (folder / "scene").write_bytes(b"".join(puppet.images(angle)[0] for angle in puppet.ANGLES))
    library = compiled("gcc", "v4l2_camera.c", folder / "camera.so")
    return Device("webcam", folder, {"LD_PRELOAD": library}).plug()


def kinect1(folder, pictures=None, fps=30, rounds=40):
    """A fakenect recording of (BGR, depth) pairs, repeated. Its file names carry the times."""
    needs.program("fakenect")
    needs.module("freenect")
    pictures = pictures or [puppet.images(angle) for angle in puppet.ANGLES]
    for colour, depth in {id(pair): pair for pair in pictures}.values():
        (folder / f"{id(colour)}.pgm").write_bytes(b"P5 640 480 65535\n" + depth.tobytes())
        (folder / f"{id(colour)}.ppm").write_bytes(
            b"P6 640 480 255\n" + colour[..., ::-1].tobytes()
        )
    names = []
    for number, (colour, _) in enumerate(pictures * rounds):
        for kind, suffix in ("d", "pgm"), ("r", "ppm"):
            names.append(f"{kind}-{1 + number / fps:f}-{number}.{suffix}")
            (folder / names[-1]).symlink_to(f"{id(colour)}.{suffix}")
    (folder / "INDEX.txt").write_text("\n".join(names) + "\n")
    system = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
    preloaded = [
        compiled("gcc", "fakenect_cable.c", folder / "cable.so"),
        system / "fakenect/libfreenect.so",
        system / "libfreenect.so",  # the binding needs a symbol that fakenect lacks
    ]
    variables = {"FAKENECT_PATH": str(folder), "LD_PRELOAD": ":".join(map(str, preloaded))}
    return Device("kinect1", folder, variables).plug()


def instants(skeletons, floor=(0, 1, 0, 1)):
    """(T, 25, 4) skeletons as the Kinect v2 runtime gives them, in its third slot."""
    scene = np.zeros(len(skeletons), INSTANT)
    scene["floor"], body = floor, scene["bodies"][:, 2]
    body["id"], body["joints"]["type"] = TRACKING_ID, np.arange(25)
    body["joints"]["position"], body["joints"]["state"] = skeletons[..., :3], 2 * skeletons[..., 3]
    return scene


def kinect2(folder, scene=None):
    """Windows CPython under Wine. Use it inside `wine_session`."""
    python = installed("python")
    compiled("x86_64-w64-mingw32-gcc", "kinect20.c", folder / "Kinect20.dll")
    compiled("x86_64-w64-mingw32-gcc", "process_prng.c", folder / "bcryptprimitives.dll")
    (instants(puppet.clip().skeletons) if scene is None else scene).tofile(folder / "scene")
    # Python looks for libraries only in a few places, one of which a start-up hook can add.
    (folder / "sitecustomize.py").write_text(f"import os\nos.add_dll_directory(r'Z:{folder}')\n")
    variables = _wine_variables() | {
        "WINEPATH": f"Z:{python}/Library/bin",
        "PYTHONPATH": f"Z:{REPOSITORY};Z:{folder}",
        "PYTHONPYCACHEPREFIX": f"Z:{INSTALLED}/bytecode",
    }
    wine = (needs.program("wine"), str(python / "python.exe"))
    return Device("kinect2", folder, variables, wine).plug()


@contextmanager
def wine_session():
    """Keeps Wine's services up, and apart from any test's pipes, then ends its processes."""
    environment = os.environ | _wine_variables()
    quiet = {"env": environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with needs.module("filelock").FileLock(INSTALLED / "wine.lock"):
        subprocess.run([needs.program("wineserver"), "--persistent=60"], **quiet)
        try:
            subprocess.run([needs.program("wine"), "cmd", "/c", "exit"], check=True, **quiet)
            yield
        finally:
            subprocess.run([needs.program("wineserver"), "--kill"], **quiet)
            subprocess.run([needs.program("wineserver"), "--wait"], **quiet)


def _wine_variables():
    # numpy needs the real C runtime that comes with Python, not Wine's.
    overrides = "mscoree=;mshtml=;winedbg.exe=;ucrtbase=n,b"
    return {
        "WINEPREFIX": str(installed("wine")),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": overrides,
    }
