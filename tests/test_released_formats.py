"""What a released version stored opens whole. The fixtures come from the simulated performer."""

import shutil
from pathlib import Path

from tests.serving import named, performing, serving

FIXTURES = Path(__file__).parent / "fixtures"


def assert_holds_the_version_1_library(server):
    kick, swipe, pose = server.get("/api/gestures")
    assert (kick["id"], kick["templates"]) == ("kick", 1)
    assert (swipe["name"], swipe["sensitivity"], swipe["parts"]) == (
        "Swipe ← left",
        0.6,
        ["arm_right"],
    )
    assert (swipe["either_side"], swipe["speed_sensitive"]) == (True, True)
    assert (pose["kind"], pose["enabled"], pose["hold_seconds"]) == ("pose", False, 1)
    [template] = server.get("/api/gestures/swipe/templates")
    assert (template["name"], template["has_depth"]) == ("with depth", True)
    assert len(server.get("/api/negatives")) == 1
    settings = server.get("/api/settings")
    assert (settings["sensitivity"], settings["who"]) == (0.55, "nearest")
    assert settings["zones"][0]["corners"] == [[-2, 1], [2, 1], [2, 5], [-2, 5]]
    assert server.get("/api/sets")[0]["gestures"] == ["swipe", "kick"]
    assert named(server.play(performing("kick"))) == ["kick"]
    assert "Template" not in server.output  # None was left out.


def test_a_version_1_database_opens(tmp_path):
    with serving(db=shutil.copy(FIXTURES / "library-1.db", tmp_path)) as server:
        assert_holds_the_version_1_library(server)
        assert server.get("/api/status")["locked"]
        assert server.get("/api/sets")[0]["active"]
        assert server.get("/api/outputs")["osc"]["settings"]["port"] == 9000
        assert server.get("/api/gestures/kick/templates")[0]["origin"] == "label"


def test_a_version_1_export_imports():
    with serving() as server:
        file = (FIXTURES / "export-1.json").read_bytes()
        server.api.post("/api/import", content=file).raise_for_status()
        assert_holds_the_version_1_library(server)
