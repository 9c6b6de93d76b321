"""The library on disk: raw clips, gestures and settings in SQLite. It never holds features."""
