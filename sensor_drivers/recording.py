"""Our own recording format: JSON Lines, described in docs/files.md."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple, Self

from sensor_drivers.frames import MAX_BODIES, Frame

FORMAT = "gesture-server recording"
VERSION = 1
MAX_LINE_BYTES = 16 * 2**20
# The pause that stands in for a break in the clock: a restart, or the step to the next file.
BREAK_SECONDS = 0.5


class Span(NamedTuple):
    """`gesture` is performed from `start` to `end`, by `body` if that is given.

    A gesture of None marks a movement that is not a gesture.
    """

    start: float
    end: float
    gesture: str | None
    body: str | None = None


class RecordingWriter:
    """Writes frames as they come, so that a crash loses at most the last one.

    Entering raises FileExistsError rather than overwrite a file, unless `overwrite` is set.
    """

    def __init__(self, path: Path | str, *, overwrite: bool = False) -> None:
        self.path = Path(path)
        self._mode = "w" if overwrite else "x"
        self._file: IO[str]

    def __enter__(self) -> Self:
        try:
            self._file = self.path.open(self._mode, encoding="utf-8", newline="\n")
        except FileExistsError:
            raise FileExistsError(f"{self.path} exists already; choose another name") from None
        self._put({"format": FORMAT, "version": VERSION})
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def write(self, frame: Frame) -> None:
        from sensor_drivers import wire

        messages = [wire.encode_depth(frame.time, b.id, b.depth) for b in frame.bodies if b.depth]
        depth = [{"depth": base64.b64encode(message).decode()} for message in messages]
        self._put(*depth, wire.frame_message(frame))

    def label(self, span: Span) -> None:
        start, end, gesture, body = span
        self._put({"span": _checked(Span(float(start), float(end), gesture, body))._asdict()})

    def _put(self, *lines: object) -> None:
        texts = (json.dumps(line, separators=(",", ":"), allow_nan=False) for line in lines)
        self._file.write("".join(f"{text}\n" for text in texts))
        self._file.flush()


def read_entries(path: Path, notes: list[str], *, depth_bytes: float = 0) -> Iterator[Frame | Span]:
    """A recording's frames and spans, a line at a time. ValueError names the faulty line.

    Where the source's clock restarted, later times are shifted so that they keep increasing.
    Depth may unpack to `depth_bytes` in all, and is skipped if that is 0.
    """
    from pydantic import TypeAdapter, ValidationError

    from sensor_drivers import wire

    waiting: dict[str, wire.DepthMessage] = {}
    previous, shift, unpacked, spans = -float("inf"), 0.0, 0, TypeAdapter(Span)
    noted: set[str] = set()

    def note(text: str) -> None:
        if text not in noted:
            noted.add(text)
            notes.append(text)

    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), ""), start=1):
            if len(line) == MAX_LINE_BYTES:
                raise ValueError(f"line {number} is longer than {MAX_LINE_BYTES:,} bytes")
            if line.isspace():
                continue
            try:
                match _kind(line):
                    case "format" | "version":
                        _check_header(line)
                    case "span":
                        span = _checked(spans.validate_python(_object(line)["span"]))
                        yield span._replace(start=span.start + shift, end=span.end + shift)
                    case "depth" if depth_bytes:
                        message = wire.decode_depth(base64.b64decode(str(_object(line)["depth"])))
                        waiting[message.body] = message
                        unpacked += message.silhouette.pixels.nbytes
                        if unpacked > depth_bytes:
                            raise ValueError(f"the depth passes the limit of {depth_bytes:,} bytes")
                        if len(waiting) > MAX_BODIES:
                            raise ValueError(f"a frame has depth for over {MAX_BODIES} bodies")
                    case "depth":
                        note("it holds depth, which only --depth reads")
                    case _ if number == 1 and '"bodies"' not in line:
                        _check_header(line)
                    case _:
                        frame = wire.decode_frame(line, waiting)
                        waiting.clear()
                        if frame.time + shift < previous:
                            note("the clock restarts, so later times are shifted")
                            shift = previous + BREAK_SECONDS - frame.time
                        previous = frame.time + shift
                        yield frame._replace(time=previous) if shift else frame
            except ValidationError as invalid:
                raise ValueError(f"line {number}: span: {invalid.errors()[0]['msg']}") from None
            except ValueError as fault:
                if line.endswith("\n") or _is_whole(line):
                    raise ValueError(f"line {number}: {fault}") from None
                note("the recording was cut off; it is read up to its last whole frame")


def _kind(line: str) -> str:
    """The line's first key, found without parsing the line."""
    return line[:40].partition('"')[2].partition('"')[0]


def _object(line: str) -> dict[str, object]:
    from pydantic_core import from_json

    value = from_json(line)
    if not isinstance(value, dict) or _kind(line) not in value:
        raise ValueError("not a JSON object")
    return value


def _is_whole(line: str) -> bool:
    try:
        return bool(_object(line))
    except ValueError:
        return False


def _check_header(line: str) -> None:
    header = _object(line) if _is_whole(line) else {}
    version = header.get("version")
    if header.get("format") != FORMAT or not isinstance(version, int) or version < 1:
        raise ValueError(
            f'the header is damaged; it must be {{"format": "{FORMAT}", "version": {VERSION}}}'
        )
    if version > VERSION:
        raise ValueError(
            f"the recording has format version {version}, and this gesture-server reads up to "
            f"version {VERSION}; upgrade gesture-server"
        )


def _checked(span: Span) -> Span:
    if not -1e12 < span.start <= span.end < 1e12:
        raise ValueError(f"a span cannot run from {span.start:g} to {span.end:g} s")
    return span
