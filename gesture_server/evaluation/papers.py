"""Both papers' tables, ours beside the published figures."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from gesture_server.evaluation import corrections, holding_out
from gesture_server.evaluation.corpus import Corpus, Sample
from gesture_server.evaluation.progress import Progress, silent
from gesture_server.evaluation.sources import (
    MSR_SUBSETS,
    Listed,
    Reading,
    gesture_files,
    msr_files,
    taught_corpus,
)
from gesture_server.evaluation.tables import Cell, Table
from gesture_server.recognition.settings import Method
from sensor_drivers import read_clip

PAPER_DRAWS = 100

_AS_PUBLISHED = Method("trajectory")
_METHODS = {
    "Ours": _AS_PUBLISHED,
    "Ours, no mask": Method("trajectory", mask_threshold=0),
    "Ours, eq. 7": Method("trajectory", per_step=True),
    "Default method": Method(),
}
_ODD_PEOPLE = ("1", "3", "5", "7", "9")


def paper_tables(
    data: Path, notes: list[str], draws: int = PAPER_DRAWS, progress: Progress = silent
) -> Iterator[Table]:
    """`data` holds MSR-Action3D and a `cmu` folder. What it lacks is left out, with a note."""
    msr, cmu = msr_files(data), gesture_files(data / "cmu")
    if not msr and not cmu:
        raise ValueError(f"{data} holds neither MSR-Action3D's skeleton files nor a cmu folder")
    reading = Reading(notes=notes)
    if msr:
        samples = reading.samples(msr, progress)
        subsets = {name: _subsets(samples, method) for name, method in _METHODS.items()}
        yield _cross_subject(subsets, progress)
        yield _corrections({n: subsets[n] for n in ("Ours", "Default method")}, draws, progress)
    else:
        notes.append("MSR-Action3D's skeleton files are not there")
    if cmu:
        yield _cmu(reading.samples(cmu, progress), progress)
    else:
        notes.append("there is no cmu folder with a sub-folder for each class")
    if msr and any(data.rglob("*_sdepth.mat")):
        yield from _fusion(msr, progress)
    else:
        notes.append("the 2019 paper's tables need MSR-Action3D's depth files")


def _subsets(samples: Sequence[Sample], method: Method) -> list[Corpus]:
    return [
        taught_corpus(name, [s for s in samples if s.gesture in gestures], method, [])
        for name, gestures in MSR_SUBSETS.items()
    ]


def _with_mean(figures: Sequence[float | None]) -> list[Cell]:
    known = [figure for figure in figures if figure is not None]
    return [*figures, round(statistics.mean(known), 2) if len(known) == len(figures) else None]


def _cross_subject(subsets: dict[str, list[Corpus]], progress: Progress) -> Table:
    rows = [["Published", *_with_mean([80.00, 78.57, 93.69])]]
    for name, corpora in subsets.items():
        scores = [holding_out.cross_subject(corpus, _ODD_PEOPLE, progress) for corpus in corpora]
        rows.append([name, *_with_mean([score.accuracy for score in scores])])
    note = "Accuracy, %. People 1, 3, 5, 7 and 9 teach. Ours ranks by the summed cost of eq. 5."
    return Table("2016: MSR-Action3D, cross-subject", ("", *MSR_SUBSETS, "Mean"), rows, note)


def _corrections(subsets: dict[str, list[Corpus]], draws: int, progress: Progress) -> Table:
    rows = [
        ["Published: accuracy %", *_with_mean([75.12, 79.06, 88.0])],
        ["Published: templates", *_with_mean([37.0, 35.0, 27.0])],
    ]
    for name, corpora in subsets.items():
        curves = [corrections.learning(corpus, draws, progress).by_clip for corpus in corpora]
        rows += [
            [f"{name}: accuracy %", *_with_mean([curve[-1].accuracy for curve in curves])],
            [f"{name}: templates", *_with_mean([curve[-1].templates for curve in curves])],
            [f"{name}: at the start %", *_with_mean([curve[0].accuracy for curve in curves])],
        ]
    note = f"Means of {draws} draws. The paper starts from about 50 %, with one example a gesture."
    return Table("2016: learning by corrections", ("", *MSR_SUBSETS, "Mean"), rows, note)


def _cmu(samples: Sequence[Sample], progress: Progress) -> Table:
    rows: list[list[Cell]] = [["Published (eight classes)", 97.22, None, None]]
    for name, method in _METHODS.items():
        if method.mask_threshold:  # Motion capture has no confidence to mask by.
            corpus = taught_corpus("CMU", samples, method, [])
            strangers = holding_out.person_out(corpus, progress)
            clips = holding_out.clip_out(corpus, progress)
            rows.append([name, strangers.accuracy, strangers.tested, clips.accuracy])
    columns = ("", "Leave one person out %", "Clips tested", "Leave one clip out %")
    note = (
        f"{len(samples)} clips of {len(corpus.gestures)} classes. A class that only one person "
        "performs cannot be tested by leaving that person out, but still competes with the others."
    )
    return Table("2016: CMU motion capture", columns, rows, note)


def _fusion(files: Sequence[Listed], progress: Progress) -> Iterator[Table]:
    from gesture_server.fusion import experiments  # It loads scikit-learn, which takes a second.

    items = [
        experiments.Item(
            f.gesture or "",
            int(f.person or 0),
            f.repetition,
            partial(read_clip, f.path, depth=True),
        )
        for f in files
    ]
    for table in experiments.paper_tables(items, MSR_SUBSETS, partial(progress, "Key frames")):
        yield Table(f"2019: {table.title}", *table[1:])
