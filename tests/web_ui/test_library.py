from playwright.sync_api import expect

from sensor_drivers.performer import perform
from tests.serving import wait_for
from tests.web_ui.driving import button, choose_file

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_gesture_is_set_up_renamed_deleted_and_brought_back(server, open_page):
    page = open_page(f"{server.url}/#/library", refusals=True)

    def stored(field):
        return server.get("/api/gestures/wave")[field]

    page.get_by_role("switch", name="Recognise Wave").uncheck()
    wait_for(lambda: not stored("enabled"))
    page.get_by_role("link", name="Wave").click()
    page.get_by_role("switch", name="Either side").check()
    wait_for(lambda: stored("either_side"))
    page.get_by_role("slider", name="Sensitivity").press("ArrowRight")
    wait_for(lambda: stored("sensitivity") == 0.55)
    page.get_by_role("checkbox", name="Left leg").click()
    wait_for(lambda: stored("parts"))
    button(page, "Back to automatic").click()
    wait_for(lambda: stored("parts") is None)

    button(page, "Delete Example 2").click()
    expect(page.locator(".examples li")).to_have_count(1)
    button(page, "Undo").click()
    button(page, "Move Example 2").click()
    button(page.get_by_role("dialog"), "Clap").click()
    wait_for(lambda: server.get("/api/gestures/clap")["templates"] == 3)

    button(page, "Rename").click()
    page.get_by_label("Name", exact=True).fill("Hello")
    page.get_by_label("Id", exact=False).last.fill("hello")
    button(page, "Save").click()
    expect(page.get_by_role("heading", name="Hello", exact=True)).to_be_visible()
    button(page, "Delete").click()
    expect(page.locator(".cards > li")).to_have_count(1)
    button(page, "Undo").click()
    expect(page.get_by_role("link", name="Hello")).to_be_visible()


def test_names_stay_text(server, actor, page):
    server.api.patch("/api/gestures/wave", json={"name": MARKUP}).raise_for_status()
    actor.move("wave")
    expect(page.locator(".feed li").first).to_contain_text(MARKUP)
    for view in ("library", "library/wave"):
        page.goto(f"{server.url}/#/{view}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)


def test_sets_export_import_and_the_lock(server, open_page, tmp_path):
    page = open_page(f"{server.url}/#/library", refusals=True)
    button(page, "New set").click()
    page.get_by_label("Name", exact=True).fill("Main menu?")
    page.get_by_role("checkbox", name="Wave").check()
    button(page, "Save set").click()
    button(page, "Main menu?").click()
    expect(page.locator(".card", has_text="Clap")).to_contain_text("Not in this set")

    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    server.api.delete("/api/gestures/clap").raise_for_status()
    server.api.patch("/api/gestures/wave", json={"name": "Hi"}).raise_for_status()
    choose_file(page, "Import", file)
    expect(page.get_by_role("dialog")).to_contain_text("wave")
    assert len(server.get("/api/gestures")) == 1
    button(page, "Merge").click()
    expect(page.get_by_text("2 new examples")).to_be_visible()

    button(page, "Lock").click()
    expect(page.get_by_role("switch").first).to_be_disabled()
    expect(button(page, "Teach a gesture")).to_have_count(0)
    button(page, "Unlock").click()
    expect(page.get_by_role("switch").first).to_be_enabled()


def test_a_long_library_can_be_scrolled_to_its_end_and_searched(server, open_page):
    clip = perform("push")
    for number in range(45):
        server.teach(f"push_{number}", clip)
    page = open_page(f"{server.url}/#/library")
    page.locator(".card").nth(39).scroll_into_view_if_needed()
    expect(page.locator(".card")).to_have_count(47)
    page.get_by_role("searchbox").fill("WAV")
    expect(page.locator(".card strong")).to_have_text(["Wave"])


def test_lookalikes_are_pointed_out(server, actor, page):
    actor.move("wave")
    expect(page.locator(".feed li")).to_have_count(1)
    button(page, "Missed one?").click()
    page.get_by_label("Name").fill("Hello")
    page.get_by_label("Name").blur()
    expect(page.locator(".findings")).to_contain_text("like wave")
    button(page, "Save example").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_role("link", name="Library").click()
    expect(page.locator(".card", has_text="Like Wave")).to_contain_text("Hello")
    page.get_by_role("link", name="Hello").click()
    expect(page.get_by_text("Easily confused with")).to_contain_text("Wave")
