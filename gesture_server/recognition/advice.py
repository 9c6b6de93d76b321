"""What any method tells the person who teaches: warnings, and templates that could go."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gesture_server.recognition.results import Suggestion, TeachingWarning


def badly_tracked() -> TeachingWarning:
    message = "The sensor often lost the joints that move. Face it, with those limbs in view."
    return TeachingWarning("badly_tracked", message)


def hardly_moves() -> TeachingWarning:
    message = "The body hardly moves. Make the gesture larger, or teach it as a pose."
    return TeachingWarning("hardly_moves", message)


def too_long(seconds: float) -> TeachingWarning:
    message = f"Live gestures last at most {seconds:g} s. Cut the example to one performance."
    return TeachingWarning("too_long", message)


def too_like(other: str) -> TeachingWarning:
    return TeachingWarning("too_like", f"This is so like {other} that they may be confused.", other)


def suggestions(
    ids: Sequence[int], gestures: Sequence[str], distances: np.ndarray, alike: np.ndarray
) -> list[Suggestion]:
    """Templates that could go, judged by whether each of the others finds its own gesture nearest.

    `distances[i, j]` is from template i, as a query, to template j. A template is redundant when
    another of its gesture lies within its `alike` and nothing is lost without it. Following every
    suggestion still leaves each gesture a template.
    """
    if len(ids) < 3:
        return []
    _, labels, left = np.unique(gestures, return_inverse=True, return_counts=True)
    apart = distances.copy()
    np.fill_diagonal(apart, np.inf)
    first, second = np.argpartition(apart, 1, axis=1)[:, :2].T
    right, right_next = labels[first] == labels, labels[second] == labels
    gains = np.bincount(first, right_next.astype(int) - right, len(ids)).astype(int)
    staying, found = np.ones(len(ids), bool), []
    # Of two alike, the later one is the one to go.
    for index in sorted(range(len(ids)), key=lambda index: (-gains[index], -ids[index])):
        gain, label = int(gains[index]), labels[index]
        if left[label] < 2:
            continue
        twins = staying & (labels == label) & (apart[index] <= alike[index])
        # A twin that is left alone by the removal has lost nothing: it still matches itself.
        bereft = int(np.count_nonzero(twins & (first == index) & ~right_next))
        right_with = int(right.sum() - right[index])
        counts = (right_with, right_with + gain + bereft)
        if gain > 0:
            message = f"Without it, {gain} more of the other examples would be recognised."
            found.append(Suggestion(ids[index], gestures[index], "harmful", message, *counts))
        elif gain + bereft == 0 and twins.any():
            message = f"It is nearly the same as template {ids[int(twins.argmax())]}."
            found.append(Suggestion(ids[index], gestures[index], "redundant", message, *counts))
        else:
            continue
        staying[index] = False
        left[label] -= 1
    return found
