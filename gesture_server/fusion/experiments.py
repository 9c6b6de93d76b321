"""The 2019 paper's experiments on MSR-Action3D, with its figures where its text gives them."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gesture_server.fusion.keyframes.model import (
    SKELETON_WEIGHT,
    KeyframeModel,
    Sample,
    SkeletonStream,
    membership,
)
from gesture_server.fusion.keyframes.postures import MODELS, WINDOW, Model, key_frames
from sensor_drivers import Clip

TEACHERS = (1, 3, 5, 6, 7, 9)
WINDOWS = (1, 2, 3, 4, 5, 6)
WEIGHTS = tuple(tenths / 10 for tenths in range(11))
MODEL_SETS = [chosen for size in (1, 2, 3) for chosen in itertools.combinations(MODELS, size)]
# By the skeleton's weight. Depth alone is stated as 13.5678 points above the skeleton alone.
PUBLISHED = {0.0: 92.96, 0.1: 94.47, 1.0: 79.40}

Row = tuple[str | float | None, ...]


class Item(NamedTuple):
    """A recording. People and repetitions count from 1; `load` gives the clip with its depth."""

    gesture: str
    person: int
    repetition: int
    load: Callable[[], Clip]


class Table(NamedTuple):
    """Accuracies are percentages. None stands where there is no figure."""

    title: str
    columns: tuple[str, ...]
    rows: list[Row]
    note: str


Chooser = Callable[[Item], bool]
SUBSET_TESTS: dict[str, Chooser] = {
    "A third teaches": lambda item: item.repetition == 1,
    "Two thirds teach": lambda item: item.repetition <= 2,
    "Odd people teach": lambda item: item.person % 2 == 1,
}


def paper_tables(
    items: Sequence[Item],
    subsets: Mapping[str, Collection[str]],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Table]:
    """Each item is loaded once. `subsets` names the gestures of AS1, AS2 and AS3."""
    teachers = sorted({item.person for item in items} & set(TEACHERS))
    if len(teachers) < 2 or all(item.person in TEACHERS for item in items):
        raise ValueError(
            f"the 2019 paper's experiments need two of the people {TEACHERS} to teach, "
            "and someone else to test"
        )
    fits = len(subsets) * len(SUBSET_TESTS) + len(WINDOWS) + len(MODEL_SETS) + len(teachers) + 1
    done = itertools.count(1)
    bench = _Bench(items, lambda: progress(next(done), len(items) + fits))
    return [
        _subset_table(bench, subsets),
        _window_table(bench),
        _feature_table(bench),
        *_fusion_tables(bench, teachers),
    ]


def _teaches(item: Item) -> bool:
    return item.person in TEACHERS


class _Bench:
    """Every item's features, and the outputs of models fitted to some of them for the rest."""

    def __init__(self, items: Sequence[Item], step: Callable[[], None]) -> None:
        self._step = step
        self.samples: list[tuple[Item, Sample]] = []
        for item in items:
            self.samples.append((item, Sample.of(item.load())))
            step()

    def hits(self, teaches: Chooser, among: Chooser = lambda _: True) -> np.ndarray:
        """(tested clips, WEIGHTS): whether each is named rightly at each weight."""
        taught, labels, tested = self._split(teaches, among)
        rows = []
        if taught and tested:
            model = KeyframeModel(taught, labels)
            for item, sample in tested:
                streams = model.streams(sample)
                best = [membership(streams, weight).argmax() for weight in WEIGHTS]
                rows.append([model.gestures[at] == item.gesture for at in best])
        return np.reshape(rows, (-1, len(WEIGHTS)))

    def skeleton_alone(self, window: int, models: Sequence[Model]) -> tuple[float, float]:
        """The accuracy, and processor milliseconds a clip."""
        taught, labels, tested = self._split(_teaches, lambda _: True)
        stream = SkeletonStream([sample.postures for sample in taught], labels, window, models)
        gestures, start = sorted(set(labels)), time.process_time()
        right = sum(
            gestures[stream.log_probabilities(sample.postures).argmax()] == item.gesture
            for item, sample in tested
        )
        return 100 * right / len(tested), 1000 * (time.process_time() - start) / len(tested)

    def _split(
        self, teaches: Chooser, among: Chooser
    ) -> tuple[list[Sample], list[str], list[tuple[Item, Sample]]]:
        self._step()
        pool = [pair for pair in self.samples if among(pair[0])]
        taught = [pair for pair in pool if teaches(pair[0])]
        tested = [pair for pair in pool if not teaches(pair[0])]
        return [sample for _, sample in taught], [item.gesture for item, _ in taught], tested


def _percent(hits: np.ndarray, weight: float) -> float | None:
    return 100 * float(hits[:, WEIGHTS.index(weight)].mean()) if len(hits) else None


def _subset_table(bench: _Bench, subsets: Mapping[str, Collection[str]]) -> Table:
    def scores(gestures: Collection[str]) -> list[float | None]:
        return [
            _percent(bench.hits(teaches, lambda item: item.gesture in gestures), SKELETON_WEIGHT)
            for teaches in SUBSET_TESTS.values()
        ]

    found = {name: scores(gestures) for name, gestures in subsets.items()}
    means = [
        None if None in column else float(np.mean(column))
        for column in zip(*found.values(), strict=True)
    ]
    return Table(
        "experiment 1: three subsets",
        ("Subset", *(f"{test} %" for test in SUBSET_TESTS)),
        [(name, *row) for name, row in {**found, "Mean": means}.items()],
        "The paper's figures are in a table and a chart that its text does not quote.",
    )


def _window_table(bench: _Bench) -> Table:
    clips = [sample.postures for _, sample in bench.samples]
    rows: list[Row] = []
    for window in WINDOWS:
        kept = sum(len(key_frames(clip, window)) for clip in clips) / sum(map(len, clips))
        accuracy, milliseconds = bench.skeleton_alone(window, MODELS)
        published = (PUBLISHED[1.0], 93.4) if window == WINDOW else (None, None)
        rows.append((str(window), 100 * kept, accuracy, published[0], milliseconds, published[1]))
    return Table(
        "key frames, skeleton alone",
        ("Window d", "Frames kept %", "Ours %", "Published %", "Ours, ms", "Published, ms"),
        rows,
        "The paper finds d = 3 best; d = 1 keeps every frame. Times are for one clip.",
    )


def _feature_table(bench: _Bench) -> Table:
    return Table(
        "skeleton features",
        ("Features", "Ours %", "Published %"),
        [
            (
                " + ".join(models),
                bench.skeleton_alone(WINDOW, models)[0],
                PUBLISHED[1.0] if models == MODELS else None,
            )
            for models in MODEL_SETS
        ],
        "The paper finds all three best, by at least 0.5 points.",
    )


def _fusion_tables(bench: _Bench, teachers: Sequence[int]) -> list[Table]:
    def without(person: int) -> np.ndarray:
        return bench.hits(lambda item: item.person != person, among=_teaches)

    validated, tested = np.vstack(list(map(without, teachers))), bench.hits(_teaches)
    chosen = WEIGHTS[int(validated.sum(axis=0).argmax())]
    streams = [
        ("Skeleton alone", 1.0, PUBLISHED[1.0]),
        ("Depth alone", 0.0, PUBLISHED[0.0]),
        (f"Fused, at the paper's weight ({SKELETON_WEIGHT:g})", SKELETON_WEIGHT, PUBLISHED[0.1]),
        (f"Fused, at the cross-validated weight ({chosen:g})", chosen, None),
    ]
    return [
        Table(
            "the skeleton's weight",
            ("Weight", "Cross-validated %", "Tested %", "Published %"),
            [
                (f"{at:g}", _percent(validated, at), _percent(tested, at), PUBLISHED.get(at))
                for at in WEIGHTS
            ],
            "Cross-validation leaves out each teaching person in turn.",
        ),
        Table(
            "experiment 2: all actions",
            ("Stream", "Ours %", "Published %"),
            [(name, _percent(tested, weight), published) for name, weight, published in streams],
            f"People {', '.join(map(str, teachers))} teach. "
            f"The paper uses an unlisted 524 clips; these are {len(bench.samples)}.",
        ),
    ]
