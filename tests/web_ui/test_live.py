from playwright.sync_api import expect

from sensor_drivers.performer import Scene
from tests.serving import send_frames, wait_for
from tests.web_ui.driving import button


def test_an_unrecognised_movement_is_named_and_then_fires(server, actor, page, check_access):
    actor.move("kick")
    latest = page.locator(".feed li").first
    latest.get_by_text("Not recognised").click()
    expect(page.get_by_role("img", name="What happened")).to_be_visible()
    check_access(page)
    page.get_by_label("Name of a new or another gesture").fill("Kick")
    button(page, "Teach as new").click()
    expect(latest).to_contain_text("Learnt as Kick")

    actor.move("kick")
    expect(page.locator(".announcement")).to_have_text("Kick")

    button(page.locator(".feed"), "Undo").click()
    wait_for(lambda: len(server.get("/api/gestures")) == 2)


def test_keys_relabel_and_undo_in_step_with_another_tab(server, actor, page, open_page):
    other = open_page(server.url).locator(".feed li").first
    actor.move("wave")
    latest = page.locator(".feed li").first
    button(latest, "Mark as not a gesture").click()
    expect(other).to_contain_text("Learnt as not a gesture")
    expect(latest).to_contain_text("Learnt as not a gesture")
    assert len(server.get("/api/negatives")) == 1

    page.keyboard.press("c")
    expect(page.get_by_role("dialog")).to_contain_text("a gesture fires from 50%")
    page.keyboard.press("2")
    expect(other).to_contain_text("Learnt as Clap")
    assert server.get("/api/negatives") == []

    expect(page.get_by_text("Learnt as Clap.")).to_be_visible()
    page.keyboard.press("u")
    expect(other).to_contain_text("Learnt as not a gesture")
    assert server.get("/api/gestures/clap")["templates"] == 2


def test_hints_say_what_the_sensor_cannot_see(server, page):
    expect(page.get_by_text("No sensor is connected")).to_be_visible()
    scene = Scene(1, hidden=["leg_left", "leg_right"])
    with server.socket("/ws/sensors/desk") as socket:

        def hinted():
            send_frames(socket, scene.cut().rest(0.1).frames())
            return page.get_by_text("Step back: feet out of view").is_visible()

        wait_for(hinted)
        expect(page.get_by_text("desk sends no frames")).to_be_visible()
    expect(page.get_by_text("desk has ended")).to_be_visible()
