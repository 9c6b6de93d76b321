import socket

import pytest
from playwright.sync_api import expect

from tests.serving import PATIENCE_S, wait_for
from tests.web_ui.driving import DESKTOP, PHONE, button


def test_a_zone_is_drawn_where_the_pointer_went(server, actor, open_page):
    page = open_page(f"{server.url}/#/room", refusals=True)
    plan = page.get_by_role("group", name="Floor plan").bounding_box()

    def point_at(x, z):
        scale = plan["width"] / 8
        page.mouse.move(plan["x"] + (x + 4) * scale, plan["y"] + (z + 0.4) * scale)

    def zones():
        return server.get("/api/settings")["zones"]

    point_at(1, 1)
    page.mouse.down()
    point_at(2, 3)
    page.mouse.up()
    assert wait_for(zones)[0]["corners"] == [[1, 1], [2, 1], [2, 3], [1, 3]]
    page.get_by_role("button", name="Zone 1, corner 1").press("ArrowLeft")
    wait_for(lambda: zones()[0]["corners"][0] == [0.9, 1])

    name = page.get_by_label("Name of zone 1")
    name.fill(" ")
    name.blur()
    expect(page.locator(".toast")).to_contain_text("zone needs a name")
    expect(name).to_have_value("Zone 1")

    page.get_by_role("link", name="Live").click()
    expect(page.get_by_text("Step into a floor zone")).to_be_visible()
    page.go_back()
    button(page, "Delete Zone 1").click()
    page.get_by_role("radio", name="Whoever wakes it").check()
    page.get_by_label("Wake gesture").select_option("wave")
    wanted = {"who": "wake", "wake_gesture": "wave", "zones": []}
    wait_for(lambda: wanted.items() <= server.get("/api/settings").items())


def test_an_output_is_turned_on_tested_and_turned_off(server, page):
    page.get_by_role("link", name="Outputs").click()
    expect(page.get_by_text("--keys")).to_be_visible()
    osc = page.get_by_role("form", name="OSC")
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(PATIENCE_S)
        osc.get_by_label("Port").fill(str(receiver.getsockname()[1]))
        osc.get_by_label("Address prefix").fill("/stage")
        button(osc, "Turn on").click()
        button(osc, "Test").click()
        expect(page.get_by_text("Sent a test message")).to_be_visible()
        assert b"/stage/" in receiver.recv(2048)
    button(osc, "Turn off").click()
    expect(button(osc, "Turn on")).to_be_visible()
    assert server.get("/api/outputs")["osc"]["settings"] is None


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESKTOP), ("dark", PHONE)])
def test_every_view_is_accessible(server, actor, open_page, check_access, scheme, viewport):
    page = open_page(f"{server.url}/#/accuracy", color_scheme=scheme, viewport=viewport)
    button(page, "Test my library").click()
    report = page.get_by_role("link", name="Open the full report").get_attribute("href")
    assert "<html" in server.api.get(report).text

    zone = {"name": "Mat", "corners": [[-1, 1], [1, 1], [1, 4], [-1, 4]]}
    server.api.patch("/api/settings", json={"zones": [zone]}).raise_for_status()
    actor.move("wave")
    actor.move("kick")
    views = {
        "accuracy": ".tiles li",
        "live": ".feed li",
        "library": ".card",
        "library/wave": ".examples",
        "room": ".zone",
        "outputs": "form",
        "connect": "pre",
    }
    for view, content in views.items():
        page.goto(f"{server.url}/#/{view}")
        expect(page.locator(content).first).to_be_visible()
        check_access(page)
