"""Where a table starts, what separates its cells, and which column holds what."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from sensor_drivers.formats import anatomy, cells, clocks, headings, limits
from sensor_drivers.formats.headings import Layout, Part
from sensor_drivers.formats.joint_names import ORDERS, squashed

SEPARATORS = (",", ";", "\t", "|", None)
_HEADER_WITHIN_LINES = 60
_LONGEST_LINE = 100 * limits.MAX_COLUMNS


class Table(NamedTuple):
    separator: str | None
    names: list[str]
    layout: Layout
    start: int  # the index of the first line after the header
    note: str = ""
    has_unnamed_values: bool = False


def find(lines: Sequence[str]) -> Table:
    """ValueError says what is missing."""
    opening = list(islice(((i, line) for i, line in enumerate(lines) if line.strip()), 200))
    limits.check(max(len(line) for _, line in opening), _LONGEST_LINE, "characters in a line")
    doubtful: Table | None = None
    cells_left = 10 * limits.MAX_COLUMNS
    for at, (index, line) in enumerate(opening[:_HEADER_WITHIN_LINES]):
        rows = {separator: cells.split(line, separator) for separator in SEPARATORS}
        widest = max(map(len, rows.values()))
        limits.check(widest, 4 * limits.MAX_COLUMNS, "values in a line")
        numeric = [separator for separator, row in rows.items() if _mostly_numbers(row)]
        if numeric and not doubtful:
            limits.check(len(rows[numeric[0]]), limits.MAX_COLUMNS, "columns")
            return _without_header(lines, index, numeric[0])
        if numeric or (cells_left := cells_left - widest) < 0:
            break
        tables = (_headed(row, index, opening[at + 1 :], sep) for sep, row in rows.items())
        best = max(
            tables, key=lambda table: (len(table.layout.parts), len(table.layout.incomplete))
        )
        if best.layout.xyz or len(best.layout.points) >= 8:
            return _complete(best)
        # A line that names only a few joints may be a title, so the header may yet follow.
        if best.layout.incomplete or _has_points(best, opening[at + 1 : at + 9]):
            doubtful = best
    if doubtful:
        return _complete(doubtful)
    raise ValueError(
        "no header names any joint: a table needs columns such as HandRight_x, HandRight_y and "
        f"HandRight_z, or joint, x, y and z. It starts with {opening[0][1][:60]!r}"
    )


def _headed(
    names: list[str], index: int, below: Sequence[tuple[int, str]], separator: str | None
) -> Table:
    if below and (joined := _two_rows_joined(names, cells.split(below[0][1], separator))):
        names, index = joined, below[0][0]
    return Table(separator, names, headings.understood(names), index + 1)


def _complete(table: Table) -> Table:
    limits.check(len(table.names), limits.MAX_COLUMNS, "columns")
    if table.layout.incomplete:
        name = table.layout.incomplete[0][:60]
        raise ValueError(f"it has {name!r}, but each joint needs one column each for x, y and z")
    return table


def _has_points(table: Table, below: Sequence[tuple[int, str]]) -> bool:
    if not table.layout.points or table.separator is None:
        return False
    column = min(table.layout.points.values())
    rows = (cells.split(line, table.separator)[column : column + 1] for _, line in below)
    return any(sum(map(str.isdigit, "".join(row))) >= 3 for row in rows)


def _two_rows_joined(above: list[str], below: list[str]) -> list[str] | None:
    """`Head,,` over `X,Y,Z` gives `Head X`, `Head Y` and `Head Z`."""
    if not 2 <= [squashed(name) for name in below].count("x") < len(below) <= limits.MAX_COLUMNS:
        return None
    joined, group = [], ""
    for column, name in enumerate(below):
        over = above[column].strip() if column < len(above) else ""
        group = over or group
        alone = headings.understood([name])
        stands_alone = alone.clocks or alone.frame is not None or alone.person is not None
        joined.append(name if stands_alone else f"{group if name.strip() else over} {name}")
    return joined


def _mostly_numbers(row: list[str]) -> bool:
    return len(row) >= 60 and np.isfinite(cells.numbers(row[-60:])).mean() > 0.6


def _without_header(lines: Sequence[str], start: int, separator: str | None) -> Table:
    """Tries each sensor's order of joints, and keeps the one that forms a human body."""
    first = cells.numbers(cells.split(lines[start], separator))
    start += bool((np.diff(first[1:]) == 1).all())  # pandas numbers the columns
    spread = (line for line in lines[start :: (len(lines) - start) // 60 + 1] if line.strip())
    rows = [cells.split(line[:_LONGEST_LINE], separator) for line in spread]
    widths = [len(row) - (not row[-1].strip()) for row in rows if row]
    width = min(max(widths, key=widths.count, default=0), limits.MAX_COLUMNS)
    rows = [row[:width] for row in rows if len(row) >= width]
    values = np.array([cells.numbers(row) for row in rows])
    fits = []
    for joints, stride in product({len(order) for order in ORDERS.values()}, (3, 4, 7, 8)):
        spare = width - joints * stride
        for lead in range(spare + 1 if spare <= 6 else 0):
            block = values[:, lead : lead + joints * stride].reshape(-1, joints, stride)
            trial = np.dstack((block[..., :3], np.ones(block.shape[:2])))
            misfit, order = anatomy.best_order(trial)
            fits.append((misfit, -lead, stride, order, _state_offset(block)))
    misfit, lead, stride, order, state = min(fits, default=(np.inf, 0, 0, "", 0))
    if not order:
        raise ValueError(
            f"it has no header, and its {width} columns form no body in a known order of joints "
            f"({', '.join(ORDERS)}); add a line that names them, such as time,Head_x,Head_y,Head_z"
        )
    layout = Layout(usual_axes="azure" if order == "Azure Kinect" else "kinect")
    for number, joint in enumerate(ORDERS[order]):
        x = number * stride - lead
        if joint:
            layout.xyz[Part("", joint)] = (x, x + 1, x + 2)
            if state:
                layout.quality[Part("", joint)] = x + state
    for column in range(-lead):
        stamps = clocks.parsed([row[column].strip() for row in rows])[0]
        if len(set(stamps)) > min(6, len(rows) / 2) and (np.diff(stamps) >= 0).all():
            layout.clocks[column] = None
    note = f"no header: the columns are taken to be in {order}'s order, which fits a body"
    return Table(separator, [str(column + 1) for column in range(width)], layout, start, note)


def _state_offset(block: np.ndarray) -> int:
    """Which of a joint's columns is its tracking state or confidence; 0 if none is."""
    for offset in {4: (3,), 8: (3, 7)}.get(block.shape[2], ()):
        known = np.nan_to_num(block[..., offset], nan=1)
        if known.any() and (np.isin(known, (0, 0.5, 1, 2)).all() or block.shape[2] == 4):
            return offset
    return 0
