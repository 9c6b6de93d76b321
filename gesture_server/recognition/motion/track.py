"""One body's recent history, a row a frame: gaps bridged, size and heading removed, jitter stilled.

Clips and live streams go through the same causal `append`, so a template is what a stream would
have given.
"""

from __future__ import annotations

import math

import numpy as np

from gesture_server.recognition.compiling import kernel
from gesture_server.recognition.motion.body import (
    AT_REST,
    BONE_METRES,
    BONES,
    CHANNEL_ENDS,
    CHANNELS,
    JOINT_OF,
    POINTS,
    STAND_IN,
    TRAVEL,
    TRUNK_POINTS,
    TURN,
    WIDTH,
)

LONGEST_S = 10.0
# Faster sources are thinned, which bounds both the work and the rows that LONGEST_S takes.
SHORTEST_FRAME_S = 0.024
KEPT_ROWS = 424
LIVE_ROWS = 488

BRIDGED_S = 0.4
LONGEST_GUESS_S = 2.0
SMOOTHING_S = 0.05
HEADING_S = 0.5
SIZE_S = 2.0
# A channel is dragged along on a leash this long, so that jitter within it is no motion at all.
SLACK_M = 0.01
TURN_RADIUS_M = 0.2

# How a point is known in a row.
HIDDEN, GUESSED, SEEN = 0, 1, 2

ROW = np.dtype(
    [
        ("time", "f8"),
        ("points", "f4", (POINTS, 3)),
        ("known", "u1", (POINTS,)),
        ("source", "i1", (POINTS,)),  # The joint that each point is read from; -1 until seen.
        ("tracked", "u1", (CHANNELS,)),
        ("size", "f4"),
        ("size_evidence", "f4"),
        ("facing", "f4", (2,)),
        ("moved", "f4", (2, 3)),
        ("smooth", "f4", (WIDTH,)),
        ("place", "f4", (WIDTH,)),
        ("energy", "f4", (CHANNELS,)),  # Squared speed.
    ],
    align=True,
)


@kernel
def track_of(times: np.ndarray, skeletons: np.ndarray, mask_threshold: float) -> np.ndarray:
    """A whole clip's rows."""
    rows = np.empty(len(times) + 1, ROW)
    count = 0
    for frame in range(len(times)):
        count = append(rows, count, times[frame], skeletons[frame], mask_threshold)
    return rows[:count]


@kernel
def make_room(rows: np.ndarray, count: int) -> int:
    """Drop the oldest rows of a live track when it is full."""
    if count < len(rows):
        return count
    for index in range(KEPT_ROWS):
        rows[index] = rows[count - KEPT_ROWS + index]
    return KEPT_ROWS


@kernel
def append(
    rows: np.ndarray, count: int, time: float, skeleton: np.ndarray, mask_threshold: float
) -> int:
    """Add a frame, unless it comes too soon or shows nobody. Returns the new count."""
    if count and time - rows[count - 1].time < SHORTEST_FRAME_S:
        return count
    row, before = rows[count], rows[max(count - 1, 0)]
    seen = 0
    for point in range(POINTS):
        source = before.source[point] if count else -1
        for joint in (STAND_IN[point], JOINT_OF[point]):
            visible = skeleton[joint, 3] >= mask_threshold and skeleton[joint, 3] > 0
            if visible and (source < 0 or joint == JOINT_OF[point]):
                source = joint
        row.source[point] = source
        row.known[point] = HIDDEN
        if source >= 0 and skeleton[source, 3] >= mask_threshold and skeleton[source, 3] > 0:
            row.known[point] = SEEN
            seen += 1
            for axis in range(3):
                row.points[point, axis] = skeleton[source, axis]
    if not seen:
        return count
    row.time = time
    if seen < POINTS:
        _carry_hidden(rows, count)
    stale = count
    for point in range(POINTS):
        changed = before.known[point] != SEEN or before.source[point] != row.source[point]
        if row.known[point] == SEEN and changed:
            stale = min(stale, _bridge(rows, count, point))
    for index in range(stale, count + 1):
        _measure(rows, index)
    return count + 1


@kernel
def _carry_hidden(rows: np.ndarray, index: int) -> None:
    """Hidden points go where the trunk goes. At first they stand as on a body at rest."""
    row, before = rows[index], rows[max(index - 1, 0)]
    for axis in range(3):
        shift, carriers = 0.0, 0
        for point in range(POINTS):
            if point >= TRUNK_POINTS and (index or carriers):
                break
            if row.known[point] == SEEN and before.known[point] == SEEN:
                was = before.points[point, axis] if index else AT_REST[point, axis]
                shift += row.points[point, axis] - was
                carriers += 1
        for point in range(POINTS):
            if row.known[point] == HIDDEN:
                was = before.points[point, axis] if index else AT_REST[point, axis]
                row.points[point, axis] = was + shift / max(carriers, 1)


@kernel
def _bridge(rows: np.ndarray, index: int, point: int) -> int:
    """Fill in where a point was while it was hidden. Returns the first row that changed."""
    row, before = rows[index], rows[index - 1]
    if before.source[point] != row.source[point]:
        # Its first sighting is no movement: it was there all along.
        for axis in range(3):
            jump = row.points[point, axis] - before.points[point, axis]
            for earlier in range(index):
                rows[earlier].points[point, axis] += jump
        for earlier in range(index):
            rows[earlier].known[point] = max(rows[earlier].known[point], GUESSED)
        return 0
    last = index - 1
    while last and rows[last].known[point] != SEEN and row.time - rows[last].time < LONGEST_GUESS_S:
        last -= 1
    gap = row.time - rows[last].time
    for between in range(last + 1, index):
        share = (rows[between].time - rows[last].time) / gap
        rows[between].known[point] = SEEN if gap <= BRIDGED_S else GUESSED
        for axis in range(3):
            was = rows[last].points[point, axis]
            rows[between].points[point, axis] = was + share * (row.points[point, axis] - was)
    return last + 1


@kernel
def _measure(rows: np.ndarray, index: int) -> None:
    """Work out a row's channels from its points and the row before."""
    row, before = rows[index], rows[max(index - 1, 0)]
    seconds = row.time - before.time
    _measure_frame(rows, index)
    cos, sin = row.facing[0], row.facing[1]
    points, known = row.points, row.known
    follow = 1 - math.exp(-seconds / SMOOTHING_S) if index else 1.0
    for channel in range(CHANNELS):
        at = 3 * channel
        if channel < TRAVEL:
            a, b = CHANNEL_ENDS[channel, 0], CHANNEL_ENDS[channel, 1]
            c, d = CHANNEL_ENDS[channel, 2], CHANNEL_ENDS[channel, 3]
            state = max(known[c], known[d])
            if state == HIDDEN and index:
                x, y, z = before.smooth[at], before.smooth[at + 1], before.smooth[at + 2]
            else:
                shrink = 0.5 / row.size
                across = (points[c, 0] + points[d, 0] - points[a, 0] - points[b, 0]) * shrink
                y = (points[c, 1] + points[d, 1] - points[a, 1] - points[b, 1]) * shrink
                deep = (points[c, 2] + points[d, 2] - points[a, 2] - points[b, 2]) * shrink
                x, z = cos * across + sin * deep, cos * deep - sin * across
        else:
            state = max(known[0], known[1])
            moved = channel - TRAVEL
            x, y, z = row.moved[moved, 0], row.moved[moved, 1], row.moved[moved, 2]
        row.tracked[channel] = state == SEEN
        row.energy[channel] = 0
        if not index:
            row.smooth[at], row.smooth[at + 1], row.smooth[at + 2] = x, y, z
            row.place[at], row.place[at + 1], row.place[at + 2] = x, y, z
            continue
        row.smooth[at] = before.smooth[at] + follow * (x - before.smooth[at])
        row.smooth[at + 1] = before.smooth[at + 1] + follow * (y - before.smooth[at + 1])
        row.smooth[at + 2] = before.smooth[at + 2] + follow * (z - before.smooth[at + 2])
        x = row.smooth[at] - before.place[at]
        y = row.smooth[at + 1] - before.place[at + 1]
        z = row.smooth[at + 2] - before.place[at + 2]
        away = math.sqrt(x * x + y * y + z * z)
        drag = max(away - SLACK_M, 0.0)
        share = drag / max(away, 1e-9)
        row.place[at] = before.place[at] + share * x
        row.place[at + 1] = before.place[at + 1] + share * y
        row.place[at + 2] = before.place[at + 2] + share * z
        row.energy[channel] = (drag / seconds) ** 2


@kernel
def _measure_frame(rows: np.ndarray, index: int) -> None:
    """The body's size and heading, and how far it has travelled and turned."""
    row, before = rows[index], rows[max(index - 1, 0)]
    seconds = row.time - before.time
    points, known = row.points, row.known

    measured, standard = 0.0, 0.0
    for bone in range(len(BONES)):
        a, b = BONES[bone, 0], BONES[bone, 1]
        if known[a] == SEEN and known[b] == SEEN and row.source[a] != row.source[b]:
            x, y = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1]
            z = points[a, 2] - points[b, 2]
            measured += math.sqrt(x * x + y * y + z * z)
            standard += BONE_METRES[bone]
    size = before.size if index else 1.0
    evidence = before.size_evidence * SIZE_S / (SIZE_S + seconds) if index else 1e-3
    row.size_evidence = evidence + standard
    row.size = max((size * evidence + measured) / max(evidence + standard, 1e-20), 0.05)
    if not standard:
        row.size = size

    across, deep = 0.0, 0.0
    for left in (0, 2):
        if known[left] != HIDDEN and known[left + 1] != HIDDEN:
            across += points[left + 1, 0] - points[left, 0]
            deep += points[left + 1, 2] - points[left, 2]
    cos, sin = (before.facing[0], before.facing[1]) if index else (np.float32(1), np.float32(0))
    turn = 0.0
    if across * across + deep * deep > 1e-6:
        turn = math.atan2(cos * deep - sin * across, cos * across + sin * deep)
        turn *= seconds / (HEADING_S + seconds) if index else 1.0
    heading = math.atan2(sin, cos) + turn
    cos, sin = np.float32(math.cos(heading)), np.float32(math.sin(heading))
    row.facing[0], row.facing[1] = cos, sin

    if not index:
        row.moved[:] = 0
        return
    was, shrink = before.points, 0.5 / row.size
    x = (points[0, 0] + points[1, 0] - was[0, 0] - was[1, 0]) * shrink
    y = (points[0, 1] + points[1, 1] - was[0, 1] - was[1, 1]) * shrink
    z = (points[0, 2] + points[1, 2] - was[0, 2] - was[1, 2]) * shrink
    row.moved[0, 0] = before.moved[0, 0] + cos * x + sin * z
    row.moved[0, 1] = before.moved[0, 1] + y
    row.moved[0, 2] = before.moved[0, 2] + cos * z - sin * x
    row.moved[TURN - TRAVEL, 0] = before.moved[TURN - TRAVEL, 0] + TURN_RADIUS_M * turn
    row.moved[TURN - TRAVEL, 1] = (points[1, 1] - points[0, 1]) * shrink
    row.moved[TURN - TRAVEL, 2] = 0
