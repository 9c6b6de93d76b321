"""The dashboard: static ES modules that the server serves as they are."""
