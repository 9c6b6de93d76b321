"""Depth and skeleton together. Only the 2019 paper's method loads scikit-learn."""

from gesture_server.fusion.recognizer import FusionRecognizer

__all__ = ["FusionRecognizer"]
