import json
import re

from tests.sensor_drivers.rigs import devices


def test_it_measures_what_is_there_and_names_the_remedy_for_the_rest(tmp_path):
    camera = devices.webcam(tmp_path)
    (tmp_path / "freenect.py").write_text("raise ImportError('absent')")
    camera.variables["PYTHONPATH"] = str(tmp_path)
    model = ["--pose-model", devices.pose_model()]
    done = camera.run(camera.command("doctor", *model, "--seconds", 0.5))
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"kinect2\n +MISSING .*only on Windows.*forward", done.stdout)
    assert re.search(r"MISSING +libfreenect: .*apt install.*\[kinect1\]", done.stdout)
    assert re.search(r"ok +frames: [\d.]+ a second, 1 person in view\n$", done.stdout)


def test_a_named_sensor_that_is_unplugged_fails(tmp_path):
    kinect = devices.kinect1(tmp_path, rounds=1)
    kinect.unplug()
    done = kinect.run(kinect.command("doctor", *kinect.options, "--json"))
    *software, frames = json.loads(done.stdout)["kinect1"]
    assert done.returncode == 1 and all(finding["ok"] for finding in software)
    assert not frames["ok"] and "power adapter" in frames["detail"]
