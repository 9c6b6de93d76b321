"""CSV and TSV: a row to a body, or a row to a joint."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import count
from urllib.parse import unquote

import numpy as np

from sensor_drivers.formats import (
    anatomy,
    cells,
    clocks,
    grouping,
    headings,
    limits,
    space,
    states,
    table_layout,
    tidy,
)
from sensor_drivers.formats.cells import Columns, Grid, Words
from sensor_drivers.formats.contents import Recording, Request, Sightings, from_sightings
from sensor_drivers.formats.headings import EACH, Layout, Part
from sensor_drivers.formats.joint_names import ORDERS, Order, arranged
from sensor_drivers.formats.table_layout import Table
from sensor_drivers.skeleton import sanitise

_BLANK = ' \t,;|"\0'


def read(request: Request) -> Recording:
    lines = cells.lines_of(request.text())
    table = table_layout.find(lines)
    if table.note:
        request.notes.append(table.note)
    table, grid, columns = _columns(request, table, lines)
    del lines
    layout, words = table.layout, dict(zip(grid.words, columns.words, strict=True))
    values = _joint_values(table, grid, columns, words)
    people = words.get(-1 if layout.person is None else layout.person)
    people = people or Words(["1"], np.zeros(len(values), int))
    stamps, unit = _clock(request, table, words, columns.lines)
    numbers = _frame_numbers(layout, words)

    moments = stamps if numbers is None else numbers
    is_long = layout.parts[0].joint == EACH and layout.joint is not None
    joints = words[layout.joint] if is_long and layout.joint is not None else None
    series = people.codes + len(people.values) * (joints.codes.astype(int) if joints else 0)
    rows = np.arange(len(values)) if moments is None else grouping.time_order(moments, series)
    if joints:
        known = None if moments is None else moments[rows]
        sightings = grouping.bodies_of(people.codes[rows], joints.codes[rows], known)
        values, parts = _one_row_a_body(values[rows, 0], joints, rows, sightings)
        rows = rows[np.unique(sightings, return_index=True)[1]]
    else:
        values, parts = values[rows], layout.parts
    frames, times = grouping.frames_of(
        request,
        people.codes[rows],
        None if stamps is None else stamps[rows],
        unit,
        None if numbers is None else numbers[rows],
        columns.lines[rows],
        "line",
    )

    # People side by side in a row become rows of their own.
    beside = list(dict.fromkeys(part.person for part in parts))
    limits.check(len(rows) * len(beside), limits.MAX_FRAMES, "frames")
    each = [_skeletons(request, values, parts, person) for person in beside]
    skeletons = np.stack(each, axis=1).reshape(-1, *each[0].shape[1:])
    hands = np.stack([_hands(layout, words, person, rows) for person in beside], axis=1)
    is_ours = table.names == tidy.HEADER
    names = [unquote(name.removeprefix("'")) if is_ours else name for name in people.values]
    ids = [
        person or names[code] or "1" for code in people.codes[rows].tolist() for person in beside
    ]

    if is_ours and not (request.units or request.axes):
        sanitise(skeletons)
    else:
        if grid.width != len(table.names):
            _check_not_shifted(skeletons, grid)
        space.settle(request, skeletons, units=layout.units)
    if layout.person is None and len(beside) == 1:
        _check_one_person(skeletons)
    seen = Sightings(frames.repeat(len(beside)), ids, skeletons, hands.reshape(-1, 2))
    return from_sightings(request, "table", times, seen)


def _columns(request: Request, table: Table, lines: list[str]) -> tuple[Table, Grid, Columns]:
    """Reads the rows below the header, less blank ones, comments and repeats of the header."""
    header = lines[table.start - 1] if table.start else None
    kept = [
        index
        for index, line in zip(count(table.start), lines[table.start :])
        if line.strip(_BLANK) and line != header and (line[0] != "#" or line[1:2].isupper())
    ]
    if kept and not re.search(r"\d|nan", lines[kept[0]], re.IGNORECASE):
        del kept[0]  # a row of units
    if not kept:
        raise ValueError("it has a header, but no rows below it")
    sample = [cells.split(lines[i], table.separator) for i in kept[:: len(kept) // 50 + 1]]
    width = max(
        map(len, sample),
        key=lambda n: (n >= len(table.names), sum(len(row) == n for row in sample)),
    )
    limits.check(width, limits.MAX_COLUMNS, "columns")
    sample = [row for row in sample if len(row) == width]
    table = _with_points_spread(table, sample)
    grid = _grid(table, sample, width)
    if len(kept) > 1 and kept[-1] == len(lines) - 1:
        if len(cells.split(lines[-1], table.separator)) < min(width, len(table.names)):
            request.notes.append("the last line was cut off, and is left out")
            del kept[-1]
    return table, grid, grid.read([lines[index] for index in kept], np.array(kept) + 1)


def _with_points_spread(table: Table, sample: list[list[str]]) -> Table:
    """A header may name each joint once over its three or four columns."""
    points = set(table.layout.points.values())
    used = len(sample[0]) - all(not row[-1].strip() for row in sample)
    spare = used - len(table.names)
    if not points or spare < 2 * len(points):
        return table
    span = range(min(points), max(points) + 1)
    for joints, fields in (
        (span, "xyz"),
        (span, "xyzc"),
        (range(span[0], len(table.names)), "xyz"),
    ):
        if 0 <= spare - (len(fields) - 1) * len(joints) <= 1:
            names = [
                f"{name} {field}"
                for column, name in enumerate(table.names)
                for field in (fields if column in joints else [""])
            ]
            return table._replace(names=names, layout=headings.understood(names))
    return table


def _grid(table: Table, sample: list[list[str]], width: int) -> Grid:
    layout = table.layout
    surplus = max(sum(bool(cell.strip()) for cell in row[len(table.names) :]) for row in sample)
    if surplus > 3:
        raise ValueError(
            f"its rows have {width} values under {len(table.names)} headings; if the numbers "
            "have decimal commas, the cells need another separator, such as semicolons"
        )

    def cells_in(column: int) -> list[str]:
        return [row[column].strip() for row in sample if column < width and row[column].strip()]

    def is_numeric(column: int) -> bool:
        return bool(np.isfinite(cells.numbers(cells_in(column))).all())

    numeric = [column for column in layout.quality.values() if is_numeric(column)]
    others = (layout.frame, layout.person, layout.joint, *layout.clocks, *layout.hands.values())
    numbers = [column for xyz in layout.xyz.values() for column in xyz] + numeric
    points = list(layout.points.values())
    words = {*others, *layout.quality.values()} - {*numbers, *points}
    sizes = [len(cells.point_parts(cell)) for column in points for cell in cells_in(column)[:5]]
    size = 4 if 2 * sizes.count(4) > len(sizes) else 3
    texts = sorted(column for column in words if column is not None)
    return Grid(table.separator, table.names, width, numbers, points, size, texts)


def _joint_values(
    table: Table, grid: Grid, columns: Columns, words: dict[int, Words]
) -> np.ndarray:
    """(rows, parts, 4): x, y, z and confidence."""
    layout, numbers = table.layout, columns.numbers
    values = np.ones((len(numbers), len(layout.parts), 4), np.float32)
    if layout.xyz:
        values[..., :3] = numbers[:, : 3 * len(layout.xyz)].reshape(len(numbers), -1, 3)
    else:
        points = numbers[:, len(grid.numbers) :].reshape(len(numbers), -1, grid.point_size)
        values[..., : grid.point_size] = points
    rated = list(range(len(layout.parts))) if grid.point_size == 4 else []
    for part, column in layout.quality.items():
        if column in words:
            try:
                known = [states.from_word(word) for word in words[column].values]
            except ValueError as fault:
                raise ValueError(f"column {table.names[column]}: {fault} or a state") from None
            quality = np.array(known)[words[column].codes]
        else:
            quality = numbers[:, list(grid.numbers).index(column)]
        if "inferred" in table.names[column].lower():
            quality = np.where(quality > 0, states.from_word("inferred"), 1)
        if not np.isnan(quality).all():
            rated.append(layout.parts.index(part))
            values[:, rated[-1], 3] = quality
    values[:, rated, 3] = states.confidence(values[:, rated, 3])
    return values


def _clock(
    request: Request, table: Table, words: dict[int, Words], lines: np.ndarray
) -> tuple[np.ndarray | None, str | None]:
    """Each row's stamp from the finest clock, and its unit if that is known."""
    candidates = []
    for column, stated in table.layout.clocks.items():
        if column in words and any(words[column].values):
            distinct, unit = clocks.parsed(words[column].values)
            stamps = distinct[words[column].codes]
            finest = len(distinct) if unit or stated or clocks.likely_unit(distinct) else 1
            rank = (bool(np.isfinite(stamps).all()), not (np.diff(stamps) < 0).any(), finest)
            candidates.append(((finest > 1, *rank), column, stamps, unit or stated))
    if not candidates:
        return None, None
    _, column, stamps, unit = max(candidates, key=lambda candidate: candidate[0])
    if len(unread := np.flatnonzero(~np.isfinite(stamps))):
        if request.fps is not None:
            return None, None
        stamp = words[column].values[words[column].codes[unread[0]]]
        raise ValueError(
            f"line {lines[unread[0]]}, column {table.names[column].strip()}: {stamp[:40]!r} is "
            f"not a time; {clocks.REMEDY}"
        )
    return stamps, unit


def _frame_numbers(layout: Layout, words: dict[int, Words]) -> np.ndarray | None:
    if layout.frame not in words or layout.frame is None:
        return None
    values, codes = words[layout.frame]
    numbers = cells.numbers(values)
    return numbers[codes] if np.isfinite(numbers).all() else None


def _one_row_a_body(
    values: np.ndarray, joints: Words, rows: np.ndarray, sightings: np.ndarray
) -> tuple[np.ndarray, list[Part]]:
    limits.check(len(joints.values), 100, "different joints")
    names = [headings.joint_named(name) or "" for name in joints.values]
    if not any(names):
        listed = ", ".join(repr(name[:20]) for name in joints.values[:3])
        raise ValueError(f"none of its joints ({listed}, ...) has a name such as HandRight")
    gathered = np.zeros((sightings.max() + 1, len(names), 4), np.float32)
    gathered[sightings, joints.codes[rows]] = values
    return gathered, [Part("", name) for name in names]


def _skeletons(
    request: Request, values: np.ndarray, parts: Sequence[Part], person: str
) -> np.ndarray:
    order: Order = [part.joint if part.person == person else None for part in parts]
    numbered = {int(joint): at for at, joint in enumerate(order) if joint and joint.isdecimal()}
    if len(numbered) <= sum(map(bool, order)) / 2:
        return arranged(values, [None if not j or j.isdecimal() or j == EACH else j for j in order])
    values = values[:, [numbered[number] for number in sorted(numbered)]]
    name = anatomy.best_order(values)[1]
    if not name:
        raise ValueError(
            f"its {len(numbered)} joints are numbered, and form no body in a known order "
            f"({', '.join(ORDERS)}); name them, such as HandRight"
        )
    request.notes.append(f"the joints' numbers are taken to be {name}'s, which fits a body")
    return arranged(values, ORDERS[name])


def _hands(layout: Layout, words: dict[int, Words], person: str, rows: np.ndarray) -> np.ndarray:
    hands = np.zeros((len(rows), 2), int)
    for side, joint in enumerate(("hand_left", "hand_right")):
        if column := words.get(layout.hands.get(Part(person, joint), -1)):
            hands[:, side] = np.array(list(map(states.hand_state, column.values)))[
                column.codes[rows]
            ]
    return hands


def _check_not_shifted(skeletons: np.ndarray, grid: Grid) -> None:
    """Values that the header does not name must come last, or every column is misread."""
    if anatomy.misfit(anatomy.sampled(skeletons)) > anatomy.WORST_MISFIT:
        raise ValueError(
            f"its rows have {grid.width} values under {len(grid.names)} headings, and form no "
            "body when the two are matched from the left; give every column a heading"
        )


def _check_one_person(skeletons: np.ndarray) -> None:
    opening = skeletons[skeletons[..., 3].any(axis=1)][:1000]
    seen = (opening[1:, :, 3] > 0) & (opening[:-1, :, 3] > 0)
    steps = np.linalg.norm(np.diff(opening[..., :3], axis=0), axis=-1)
    leaps = (seen.sum(axis=1) > 4) & ((steps > 0.3) | ~seen).all(axis=1)
    if len(leaps) > 10 and leaps.mean() > 0.3:
        raise ValueError(
            "the body leaps from row to row, as if several people took turns; "
            "add a column named body that tells them apart"
        )
