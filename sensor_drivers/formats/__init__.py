"""A reader for each file format, behind one call. docs/files.md describes them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sensor_drivers.formats import limits, msr, own
from sensor_drivers.formats.contents import Recording, Request
from sensor_drivers.frames import Clip, Frame
from sensor_drivers.recording import Span, read_entries

__all__ = ["SUFFIXES", "Recording", "Span", "files_in", "read_clip", "read_recording"]

SUFFIXES = (".bvh", ".csv", ".json", ".jsonl", ".skeleton", ".tsv", ".txt")

log = logging.getLogger(__name__)


def read_clip(
    path: Path | str,
    *,
    fps: float | None = None,
    units: str | None = None,
    axes: str | None = None,
    person: str | None = None,
    depth: bool = False,
) -> Clip:
    """One person's movement from any supported file. ValueError names the cause of a refusal."""
    recording = read_recording(path, fps=fps, units=units, axes=axes, depth=depth)
    clip = recording.clip(person)
    for note in recording.notes:
        log.info("%s: %s", recording.name, note)
    return clip


def read_recording(
    path: Path | str,
    *,
    fps: float | None = None,
    units: str | None = None,
    axes: str | None = None,
    depth: bool = False,
) -> Recording:
    """Everyone in a file, with its labelled spans and notes on what was assumed."""
    request = Request(Path(path), fps, units, axes, depth)
    with _naming(request.path):
        limits.check(request.path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
        return _reader(request.path)(request)


def stream_frames(request: Request) -> Iterator[Frame]:
    """A file's frames. Our own recordings are read as they are played, so they have no limit."""
    with _naming(request.path):
        reader = _reader(request.path)
        if reader is own.read:
            entries = read_entries(request.path, request.notes, depth=request.depth)
            yield from (entry for entry in entries if isinstance(entry, Frame))
        else:
            limits.check(request.path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
            yield from reader(request).frames()


def files_in(folder: Path) -> list[Path]:
    """The files under a folder that may hold skeletons, sorted. Hidden ones are left out."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _reader(path: Path) -> Callable[[Request], Recording]:
    with path.open(encoding="utf-8-sig") as file:
        opening = file.read(4096).lstrip()
    return own.read if opening.startswith("{") else msr.read


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Errors name the file, but not its folder, which an upload's sender should not learn."""
    try:
        yield
    except UnicodeDecodeError:
        raise ValueError(f"{path.name}: it is not UTF-8 text; save it as UTF-8") from None
    except ValueError as fault:
        raise ValueError(f"{path.name}: {fault}") from None
