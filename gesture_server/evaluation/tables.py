"""Results as tables, for the terminal and the report alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gesture_server.evaluation.results import Evaluation, Score, SensitivityPoint, StreamScore

Cell = str | float | None


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)


def shown(cell: Cell) -> str:
    if cell is None:
        return "-"
    return f"{cell:.2f}" if isinstance(cell, float) else str(cell)


def scores_table(scores: Sequence[Score]) -> Table:
    columns = ["Protocol", "Tested", "Nearest right %", "Named right %", "Misnamed %", "Rejected %"]
    rows: list[list[Cell]] = [
        [s.title, s.tested, s.accuracy, s.named, s.misnamed, s.rejected] for s in scores
    ]
    note = (
        "No clip is tested against itself. Papers report the nearest gesture; users get the rest."
    )
    if any(score.untaught for score in scores):
        columns += ["Untaught", "Named anyway %"]
        for row, score in zip(rows, scores, strict=True):
            row += [score.untaught, score.untaught_named]
        note += " Untaught clips are negatives, or had no example of their gesture left."
    return Table("Cut clips", columns, rows, note)


def worst_table(score: Score) -> Table:
    rows = []
    for clip in score.worst:
        rejected = f"none ({clip.reason}" + (f"; nearest {clip.nearest})" if clip.nearest else ")")
        rows.append(
            (clip.name, clip.gesture or "not a gesture", clip.answer or rejected, clip.score)
        )
    note = f"{score.title}. The surest wrong names come first, then the farthest rejections."
    return Table("Worst examples", ("Clip", "Label", "Answer", "Score"), rows, note)


def sensitivity_table(points: Sequence[SensitivityPoint]) -> Table:
    columns = ("Sensitivity", "Precision %", "Recall %", "Untaught named %", "False an hour")
    rows = [
        (p.sensitivity, p.precision, p.recall, p.untaught_named, p.false_per_hour) for p in points
    ]
    if points[0].false_per_hour is not None:
        return Table("Sensitivity", columns, rows, "On the uncut streams.")
    note = "On held-out clips. Each gesture is also withheld in turn, to stand for an untaught one."
    return Table("Sensitivity", columns[:-1], [row[:-1] for row in rows], note)


def streams_table(score: StreamScore) -> Table:
    columns = ("Minutes", "Hit", "Missed", "False", "Precision %", "Recall %", "F1 %")
    counts = (score.seconds / 60, score.hits, score.misses, score.false)
    row = (*counts, score.precision, score.recall, score.f1, score.false_per_hour)
    note = "Through the live path, with the settings and controls in force."
    return Table("Uncut streams", (*columns, "False an hour"), [row], note)


def stream_mistakes_table(score: StreamScore, title: str) -> Table:
    rows = [(m.stream, m.time, m.kind, m.gesture or "", m.answer or "") for m in score.worst]
    total = score.misses + score.false
    note = f"The first {len(rows)} of {total}." if total > len(rows) else ""
    return Table(title, ("Stream", "Time, s", "Mistake", "Label", "Event"), rows, note)


def mistake_tables(result: Evaluation) -> list[Table]:
    found = [worst_table(score) for score in result.scores[:1]]
    if result.streams:
        found.append(stream_mistakes_table(result.streams, "Mistakes in the streams"))
    if result.idle:
        found.append(stream_mistakes_table(result.idle, "Events while idle"))
    return [table for table in found if table.rows]


def description(result: Evaluation) -> str:
    people = f" by {result.people} people" if result.people else ""
    clips = f"{result.clips} clip{'s' * (result.clips != 1)}"
    gestures = f"{result.gestures} gesture{'s' * (result.gestures != 1)}"
    return f"{clips} of {gestures}{people}, with the {result.method} method"


def brief(value: float) -> str:
    return f"{value:.2f}" if 0 < abs(value) < 1 else f"{value:.1f}".removesuffix(".0")
