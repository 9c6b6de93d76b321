from concurrent.futures import ThreadPoolExecutor

from sensor_drivers.performer import perform
from tests.serving import serving, wait_for


def test_the_dashboard_can_evaluate_the_library():
    with serving("--sensor", "none") as server, ThreadPoolExecutor() as pool:
        assert server.get("/api/evaluation")["state"] == "idle"
        assert server.api.get("/api/evaluation/report").status_code == 404
        empty = server.api.post("/api/evaluation")
        assert (empty.status_code, "no example" in empty.text) == (422, True)

        for move in ("wave", "kick", "clap", "bow"):
            for seed in range(4):
                server.teach(move, perform(move, seed))
        misfiled = server.teach("kick", perform("squat"))["id"]
        server.api.patch("/api/gestures/bow", json={"enabled": False}).raise_for_status()

        running = pool.submit(server.api.post, "/api/evaluation")
        wait_for(lambda: server.get("/api/evaluation")["state"] == "running" or running.done())
        second = server.api.post("/api/evaluation")
        assert second.status_code == 409 or running.done()
        result = running.result().raise_for_status().json()
        assert (result["clips"], result["gestures"]) == (13, 3)
        assert misfiled in [mistake["template"] for mistake in result["scores"][0]["worst"]]
        assert result["idle"]["seconds"] >= 300

        status = server.get("/api/evaluation")
        assert (status["state"], status["stale"], status["result"]) == ("done", False, result)
        report = server.api.get("/api/evaluation/report")
        assert "Confusion matrix" in report.text
        assert "default-src 'none'" in report.headers["Content-Security-Policy"]
        server.teach("wave", perform("wave", 9))
        assert server.get("/api/evaluation")["stale"]
