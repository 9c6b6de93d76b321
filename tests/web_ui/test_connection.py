import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from sensor_drivers.performer import Scene, perform
from tests.serving import serving, wait_for
from tests.web_ui.driving import acting

TOKEN = "a-long-token-for-these-tests"


def test_the_page_outlives_a_restart(open_page, tmp_path):
    library = tmp_path / "library.db"
    with serving(db=library) as first:
        page = open_page(first.url, refusals=True)
        expect(page.get_by_text("No sensor is connected")).to_be_visible()
        first.teach("wave", perform("wave"), name="Wave")
        first.play(Scene(1).rest(1).move("kick").rest(1.5).frames())
        expect(page.locator(".feed li")).to_contain_text("Not recognised")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")

    with serving(db=library, port=first.port) as second, acting(second) as actor:
        expect(page.get_by_text("No movements yet")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
        actor.move("wave")
        expect(page.locator(".feed li")).to_contain_text("Wave")


def test_the_example_app_gets_each_event_once_across_a_lost_connection(server, open_page):
    server.teach("swipe_left", perform("swipe_left"))
    swipe = Scene(1).rest(1).move("swipe_left").rest(1.5).frames()
    page = open_page("about:blank", refusals=True)
    # Lets the test cut the page's connection, and keep it cut.
    page.add_init_script(
        """window.WebSocket = class extends WebSocket {
            constructor(url) {
                super(window.cut ? new URL("/nowhere", url) : url);
                window.ws = this;
            }
        }"""
    )
    page.goto(f"{server.url}/examples/slides.html")
    status = page.get_by_role("status")
    expect(status).to_have_text("Slide 1 of 3")
    server.play(swipe)
    expect(status).to_have_text("Slide 2 of 3")

    page.evaluate("window.cut = true; ws.close()")
    expect(status).to_contain_text("Waiting")
    server.play(swipe)
    page.evaluate("window.cut = false")
    expect(status).to_have_text("Slide 3 of 3")


@pytest.fixture
def other_site(tmp_path):
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_the_link_logs_in_and_the_snippets_work_as_shown(open_page, other_site, tmp_path):
    with serving("--token", TOKEN, "--allow-origin", other_site) as server:
        server.teach("wave", perform("wave"))
        page = open_page(f"{server.url}/?token={TOKEN}")
        page.get_by_role("link", name="Connect").click()
        assert TOKEN not in page.url + page.content()

        def snippet(language):
            page.get_by_role("radio", name=language).check()
            code = page.get_by_role("group", name=f"{language} snippet").text_content()
            return code.replace("YOUR_TOKEN", TOKEN)

        html = (
            f'<link rel=icon href="data:,"><script type="module">{snippet("JavaScript")}</script>'
        )
        (tmp_path / "index.html").write_text(html)
        app = open_page(other_site)
        command = [sys.executable, "-u", "-c", snippet("Python")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listener:
            try:
                wait_for(lambda: "clients 3.0" in server.api.get("/metrics").text)
                with app.expect_console_message(lambda line: line.text == "wave by person 1"):
                    server.play(Scene(1).rest(1).move("wave").rest(1.5).frames())
                assert listener.stdout.readline().startswith("wave 0.")
            finally:
                listener.kill()
        expect(page.get_by_role("group", name="The last event")).to_contain_text('"wave"')
        page.close()
        app.close()
