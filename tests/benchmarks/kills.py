"""Kill the server at random moments while labels are being written; then audit the library.

python -m tests.benchmarks.kills [KILLS]
"""

import random
import sqlite3
import sys
import tempfile
import threading
from contextlib import closing, suppress
from pathlib import Path

import httpx

from tests.serving import movements, performing, serving

LABELS = ("wave", "clap", "circle", None)
GONE = "undone"


def write_until_killed(server, events, rng, expected):
    """`expected` maps each event to the labels that it may hold: two while a write is in doubt."""
    acknowledged = 0
    threading.Timer(rng.uniform(0.005, 0.15), server.process.kill).start()
    with suppress(httpx.TransportError):
        while True:
            event, label = rng.choice(events), rng.choice((*LABELS, GONE))
            expected.setdefault(event, {GONE}).add(label)
            path = f"/api/events/{event}/label"
            if label == GONE:
                server.api.delete(path).raise_for_status()
            else:
                server.api.put(path, json={"gesture": label}).raise_for_status()
            expected[event] = {label}
            acknowledged += 1
    return acknowledged


def audit(db, expected):
    with closing(sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True)) as library:
        assert library.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert library.execute("PRAGMA foreign_key_check").fetchall() == []
        held = dict(library.execute("SELECT event, gesture FROM templates"))
        assert library.execute("SELECT count(*) FROM clips").fetchone() == (len(held),)
    for event, labels in expected.items():
        assert held.get(event, GONE) in labels, f"{event} lost its acknowledged label"


def main(kills=200):
    rng, expected, acknowledged = random.Random(0), {}, 0
    frames = performing(*LABELS[:3])
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "library.db")
        for _ in range(kills):
            with serving(db=db) as server:
                events = [event["id"] for event in movements(server.play(frames))]
                acknowledged += write_until_killed(server, events, rng, expected)
            audit(db, expected)
    print(f"{kills} kills, {acknowledged} acknowledged writes, none lost, database whole each time")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
