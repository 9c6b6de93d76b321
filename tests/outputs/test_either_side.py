"""One example serves both hands, from the API's setting to the event and the OSC packet."""

from sensor_drivers.performer import Scene, perform
from tests.serving import serving


def test_either_side_fires_the_mirror_image_and_keeps_the_swipes_apart(receiver):
    gestures, scene = ("raise_left", "swipe_left", "swipe_right"), Scene(6).rest(1)
    scene.move("raise_left", mirror=True).rest(1.5)
    for gesture in gestures:
        scene.move(gesture).rest(1.5)

    with serving("--sensor", "none") as server:

        def fired():
            events = server.play(scene.frames())
            return [(e["gesture"], e["side"]) for e in events if e["type"] == "gesture"]

        for gesture in gestures:
            server.teach(gesture, perform(gesture))
        assert tuple(gesture for gesture, _ in fired()) == gestures

        for gesture in gestures:
            server.api.patch(f"/api/gestures/{gesture}", json={"either_side": True})
        server.api.put("/api/outputs/osc", json={"port": receiver.port, "simulated": True})
        expected = list(
            zip(("raise_left", *gestures), ("right", "left", "right", "right"), strict=True)
        )
        assert fired() == expected
        heard = receiver.through("/gesture", "swipe_right")
        assert [(packet[1], packet[-1]) for packet in heard if packet[0] == "/gesture"] == expected
