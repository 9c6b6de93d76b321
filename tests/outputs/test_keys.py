import os
import subprocess
import sys

import pytest

from gesture_server.outputs import KeySettings, Outputs, OutputSettings
from gesture_server.outputs.settings import KEY_NAMES
from tests import needs
from tests.outputs.peers import message


def bind(outputs, **bindings):
    outputs.configure(OutputSettings(keys=KeySettings(bindings=bindings)))


def test_a_gesture_taps_its_key_or_chord(window, outputs):
    bind(outputs, wave="right", clap="Ctrl + Shift + T")
    for gesture in ("wave", "unbound", "clap"):
        outputs.send(message("gesture", gesture))
    window.expect("+Right -Right +Control_L +Shift_L +t -t -Shift_L -Control_L")
    assert window.is_idle()


def test_a_key_stays_down_until_the_last_holder_lets_go(window, outputs):
    bind(outputs, t_pose="shift+w", wave="shift+a")
    for body in "ab":
        outputs.send(message("pose_start", "t_pose", body=body))
    outputs.send(message("pose_end", "t_pose", body="a"))
    outputs.send(message("gesture", "wave"))
    window.expect("+Shift_L +w +a -a")
    outputs.send(message("pose_end", "t_pose", body="b"))
    window.expect("-w -Shift_L")
    assert window.is_idle()


@pytest.mark.parametrize("end", [Outputs.close, lambda outputs: bind(outputs, wave="x")])
def test_closing_or_rebinding_releases_held_keys(window, outputs, end):
    bind(outputs, t_pose="space")
    outputs.send(message("pose_start", "t_pose"))
    window.expect("+space")
    end(outputs)
    window.expect("-space")
    assert window.is_idle()


def test_the_test_button_presses_shift_and_then_the_binding(window, outputs):
    bind(outputs, t_pose="f5")
    outputs.test("keys", "t_pose")
    window.expect("+Shift_L -Shift_L +F5 -F5")
    with pytest.raises(ValueError, match="no key is bound to wave"):
        outputs.test("keys", "wave")


def test_nothing_is_pressed_without_the_flag_or_for_a_simulated_source(window, outputs):
    barred = Outputs(keys_allowed=False)
    for each, simulated in ((barred, False), (outputs, True)):
        bind(each, wave="a")
        each.send(message("gesture", "wave", simulated=simulated))
    with pytest.raises(ValueError, match="--keys"):
        barred.test("keys")
    outputs.close()
    assert window.is_idle()


def test_pynput_knows_every_key_name(window, outputs):
    bind(outputs, **{f"g{number}": name for number, name in enumerate(KEY_NAMES)})
    assert set(KEY_NAMES) - {"plus"} <= set(needs.module("pynput.keyboard").Key.__members__)


def run_python(script, **environment):
    start = "from gesture_server.outputs import *; outputs = Outputs(keys_allowed=True)\n"
    command = [sys.executable, "-c", start + script]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


BINDING = "outputs.configure(OutputSettings(keys=KeySettings(bindings={'t_pose': 'w'})))\n"


def test_a_crash_releases_held_keys(window):
    run_python(f"{BINDING}outputs.send({message('pose_start', 't_pose')}); 1 / 0")
    window.expect("+w -w")


def test_with_no_desktop_the_cause_is_named(window):
    assert "ValueError: keys need a desktop session" in run_python(BINDING, DISPLAY="").stderr


def test_no_output_library_loads_until_it_is_used():
    script = "import sys; print({'paho', 'pythonosc', 'pynput'} & set(sys.modules))"
    assert run_python(script).stdout.strip() == "set()"
