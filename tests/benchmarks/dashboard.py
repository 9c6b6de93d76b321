"""The dashboard in Chromium, with no GPU: a large library, six bodies, and memory over time."""

import argparse
import itertools
import threading
import time
from statistics import median

from sensor_drivers.performer import MOVES, Scene, merge, perform
from tests.serving import send_frames, serving
from tests.web_ui.driving import DESKTOP, chromium

GESTURES = 200
BODIES = 6
FPS = 30

_WHEN_OPEN = """window.opened = new Promise((resolve) => {
    const times = {};
    const isPainted = (canvas) => canvas.getContext("2d")
        .getImageData(0, canvas.height / 2, canvas.width, 1).data.some(Boolean);
    const look = () => {
        const all = [...document.querySelectorAll(".card")];
        if (all.length) times.cards ??= performance.now();
        const seen = all.slice(0, 30).filter((c) => c.getBoundingClientRect().top < innerHeight);
        if (seen.length && seen.every((card) => isPainted(card.querySelector("canvas")))) {
            resolve([times.cards, performance.now()]);
        } else setTimeout(look, 20);
    };
    look();
})"""
_COUNT_PAINTS = """() => {
    const { prototype } = customElements.get("live-mirror");
    const { paint } = prototype;
    window.paints = 0;
    prototype.paint = function (context, scene) {
        window.paints += scene.bodies.length === 6;
        paint.call(this, context, scene);
    };
}"""


def cpu_seconds(browser):
    """Of all of Chromium's processes."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def teach_many(server):
    for number, move in zip(range(GESTURES), itertools.cycle(MOVES)):
        server.teach(f"{move}_{number}", perform(move, seed=number))


def time_opening(browser, server):
    """Milliseconds from navigation, with an empty cache, to the cards and to their previews."""
    with browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        page.add_init_script(_WHEN_OPEN)
        page.goto(f"{server.url}/#/library")
        return page.evaluate("opened")


def crowd():
    scenes = {str(n): Scene(n, position=(0.8 * n - 2, 2.4 + n % 2)) for n in range(BODIES)}
    for number, scene in enumerate(scenes.values()):
        moves = itertools.islice(itertools.cycle(MOVES), number, None)
        while scene.time < 65:
            scene.rest(1).move(next(moves))
    return merge(scenes)[: 60 * FPS]


def stream(server, stop):
    with server.socket("/ws/sensors/crowd") as socket:
        frames, zero = crowd(), time.monotonic()
        for number, frame in enumerate(itertools.cycle(frames)):
            if stop.wait(zero + number / FPS - time.monotonic()):
                return
            send_frames(socket, [frame._replace(time=number / FPS)])


def watch(browser, server, minutes):
    page = browser.new_page(viewport=DESKTOP)
    page.goto(server.url)
    page.locator(".feed li").first.wait_for()
    page.evaluate(_COUNT_PAINTS)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def read():
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        own = {"paints": page.evaluate("paints"), "cpu": cpu_seconds(browser)}
        return {metric["name"]: metric["value"] for metric in metrics} | own

    for step in range(1, 6):
        before = read()
        page.wait_for_timeout(12_000 * minutes)
        after = read()
        seconds, paints, cpu = (
            after[name] - before[name] for name in ("Timestamp", "paints", "cpu")
        )
        devtools.send("HeapProfiler.collectGarbage")
        kept = read()
        print(
            f"{step * minutes / 5:5.1f} min: {paints / seconds:.1f} fps, "
            f"{1000 * cpu / paints:.1f} ms of CPU a frame, "
            f"heap {kept['JSHeapUsedSize'] / 1e6:.1f} MB, {kept['Nodes']:.0f} nodes",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=0.5)
    minutes = parser.parse_args().minutes
    with chromium() as browser:
        with serving() as server:
            teach_many(server)
            cards, previews = zip(*(time_opening(browser, server) for _ in range(5)), strict=True)
            print(
                f"{GESTURES} gestures: cards after {median(cards):.0f} ms, "
                f"previews playing after {median(previews):.0f} ms (medians of 5)"
            )
        with serving() as server:
            for move in list(MOVES)[:10]:
                server.teach(move, perform(move))
            stop = threading.Event()
            sender = threading.Thread(target=stream, args=[server, stop])
            sender.start()
            try:
                print(f"{BODIES} bodies sent at {FPS} fps:")
                watch(browser, server, minutes)
            finally:
                stop.set()
                sender.join()


if __name__ == "__main__":
    main()
