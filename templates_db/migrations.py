"""The schema. A released migration never changes: add another after it."""

from sqlite_utils import Database, Migrations

migrations = Migrations("gesture-server")


@migrations()
def create_library(db: Database) -> None:
    db.execute("""
        CREATE TABLE gestures (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            settings TEXT NOT NULL,
            provisional INTEGER NOT NULL
        )""")
    # AUTOINCREMENT never reuses an id, so a deleted template can come back under its own.
    db.execute("""
        CREATE TABLE templates (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            gesture TEXT REFERENCES gestures (id) ON UPDATE CASCADE ON DELETE CASCADE,
            name TEXT NOT NULL,
            origin TEXT NOT NULL,
            event TEXT UNIQUE,
            created TEXT NOT NULL,
            frames INTEGER NOT NULL,
            seconds REAL NOT NULL,
            has_depth INTEGER NOT NULL,
            digest TEXT NOT NULL
        )""")
    db.execute("CREATE INDEX templates_by_gesture ON templates (gesture)")
    db.execute("""
        CREATE TABLE clips (
            template INTEGER PRIMARY KEY REFERENCES templates (id) ON DELETE CASCADE,
            motion BLOB NOT NULL,
            depth BLOB
        )""")
    db.execute("CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
