"""Masked joint trajectories (Tejero-de-Pablos et al., 2016). docs/evaluation.md explains it."""

from gesture_server.recognition.trajectory.matcher import TrajectoryMatcher

__all__ = ["TrajectoryMatcher"]
