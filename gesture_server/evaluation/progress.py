"""Telling the caller how far a long job has got."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
# Called with what is being done, and how many of how many steps are. It may raise to stop the job.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    pass


def counted(items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    progress(stage, len(items), len(items))
