"""Makes docs/dashboard.png from the demo."""

from pathlib import Path

from playwright.sync_api import expect

from tests.serving import serving
from tests.web_ui.driving import button, chromium

PICTURE = Path(__file__).resolve().parents[2] / "docs" / "dashboard.png"
MOVES = ("Swipe left", "Clap", "Wave", "Kick", "Swipe right", "Wave", "Clap", "Circle")


def main():
    with serving(command="demo") as demo, chromium() as browser:
        page = browser.new_page(viewport={"width": 1360, "height": 820})
        page.goto(demo.url)
        for move in MOVES:
            button(page, move).click()
            page.wait_for_timeout(3500)
        for _ in range(2):
            button(page, "Wave").click()
        page.mouse.move(0, 0)
        # The first wave's name is still showing as the second begins.
        expect(page.locator(".announcement")).to_have_text("Wave")
        page.wait_for_timeout(1600)
        page.screenshot(path=PICTURE)
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
