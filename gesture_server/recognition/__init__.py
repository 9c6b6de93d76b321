"""From skeletons to gestures. Nothing here does I/O, starts a thread or reads a clock."""
