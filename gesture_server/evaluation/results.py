"""What an evaluation finds. Shares are percentages, and None where there was nothing to count."""

from __future__ import annotations

from dataclasses import dataclass, field


def percent(part: float, whole: float) -> float | None:
    return round(100 * part / whole, 2) if whole else None


@dataclass(frozen=True)
class Mistake:
    """A clip that came out wrong. `answer` is None if it was rejected, and `reason` says why."""

    name: str
    template: int
    gesture: str | None
    answer: str | None
    nearest: str | None
    score: float
    reason: str | None


@dataclass(frozen=True)
class GestureScore:
    """`nearest` counts its clips by the gesture that they were nearest to."""

    gesture: str
    tested: int
    accuracy: float | None
    rejected: float | None
    nearest: dict[str, int]


@dataclass(frozen=True)
class Score:
    """Cut clips, each held out from what was taught.

    `accuracy` is the share whose nearest gesture is right, as papers report it. A user sees
    `named` (right and not rejected), `misnamed` and `rejected`, which add up to 100. Negatives,
    and clips whose gesture was left with no example, are counted apart as `untaught`.
    """

    protocol: str
    title: str
    tested: int
    accuracy: float | None
    named: float | None
    misnamed: float | None
    rejected: float | None
    untaught: int
    untaught_named: float | None
    gestures: list[GestureScore]
    worst: list[Mistake]


@dataclass(frozen=True)
class LearningPoint:
    step: int
    accuracy: float
    templates: float


@dataclass(frozen=True)
class Learning:
    """Means over the draws, after each clip that is shown and after each correction."""

    draws: int
    by_clip: list[LearningPoint]
    by_correction: list[LearningPoint]


@dataclass(frozen=True)
class SensitivityPoint:
    sensitivity: float
    precision: float | None
    recall: float | None
    untaught_named: float | None
    false_per_hour: float | None = None


@dataclass(frozen=True)
class StreamMistake:
    """`gesture` is the label at that time, and `answer` the event; a miss has no answer."""

    stream: str
    time: float
    kind: str
    gesture: str | None
    answer: str | None


@dataclass(frozen=True)
class StreamScore:
    """Uncut streams through the live path. `delays` are seconds from a span's end to its event."""

    streams: int
    seconds: float
    hits: int
    misses: int
    false: int
    precision: float | None
    recall: float | None
    f1: float | None
    false_per_hour: float
    untaught_named: float | None
    median_delay: float | None
    delays: list[float]
    worst: list[StreamMistake]


@dataclass(frozen=True)
class Headline:
    label: str
    value: float
    unit: str
    detail: str


@dataclass
class Evaluation:
    """`idle` is the live path on a simulated person who makes no gesture."""

    title: str
    method: str
    clips: int
    gestures: int
    people: int
    current_sensitivity: float
    notes: list[str]
    headlines: list[Headline] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    learning: Learning | None = None
    sensitivity: list[SensitivityPoint] = field(default_factory=list)
    streams: StreamScore | None = None
    idle: StreamScore | None = None
