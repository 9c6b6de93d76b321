"""The kernel extreme learning machine (Huang et al., 2012): kernel ridge on one-hot labels."""

from __future__ import annotations

import numpy as np


def output_weights(gram: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
    """(examples, classes). A query's kernel values times these are its outputs."""
    return np.linalg.solve(gram + ridge * np.eye(len(gram)), targets)
