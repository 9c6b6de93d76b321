"""MSR-Action3D's depth through a running server."""

from sensor_drivers import read_clip
from tests import needs
from tests.serving import cli, serving, wait_for


def recording(action, repetition):
    return needs.data(f"msr_action3d/skeleton/a{action:02}_s01_e{repetition:02}_skeleton3D.txt")


def decisions(events):
    return [(e["gesture"], e["decided_by"]) for e in events if e["type"] == "gesture"]


def test_a_label_changes_a_later_fused_result_and_survives_a_restart(tmp_path):
    library, replayed = tmp_path / "library.db", recording(15, 3)
    for gesture, action in [("forward_kick", 14), ("side_kick", 15)]:
        examples = recording(action, 1), recording(action, 2)
        taught = cli("teach", gesture, *examples, "--depth", "--db", library)
        assert taught.returncode == 0, taught.stderr
    clip = read_clip(replayed, depth=True)

    with serving("--depth", db=library) as server:
        events = server.play(clip.frames())
        assert decisions(events) == [("side_kick", "fusion")]
        (spotted,) = (event for event in events if event["type"] == "gesture")
        answer = server.api.put(f"/api/events/{spotted['id']}/label", json={"gesture": "sweep"})
        answer.raise_for_status()
        assert decisions(server.play(clip.frames(), "again")) == [("sweep", "fusion")]
        blind = clip.frames(with_depth=False)
        assert decisions(server.play(blind, "blind")) == [("sweep", "skeleton")]

    # The label is all that `sweep` has, so fusion can decide only if its depth was kept.
    with serving("--depth", "--sensor", f"replay:{replayed}", "--fast", db=library) as server:
        assert wait_for(lambda: decisions(server.get("/api/events"))) == [("sweep", "fusion")]
