"""The default method: masked DTW on the direction of motion. docs/method.md explains it."""

from gesture_server.recognition.motion.matcher import MotionMatcher

__all__ = ["MotionMatcher"]
