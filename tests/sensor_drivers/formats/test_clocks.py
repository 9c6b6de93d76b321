from datetime import datetime, timedelta

import numpy as np
import pytest

from tests.sensor_drivers.formats.samples import WAVE, wide

# Uneven, so that a clock which is passed over cannot look right.
SECONDS = np.cumsum([0] + [0.04, 0.08, 0.04, 0.05, 0.04] * 7)


def dates(pattern, trim=0):
    start = datetime(2024, 1, 31, 23, 59, 59, 200_000)
    stamps = [(start + timedelta(seconds=s)).strftime(pattern) for s in SECONDS]
    return [stamp[: len(stamp) - trim] for stamp in stamps]


CLOCKS = {
    "seconds": SECONDS + 12,
    "milliseconds": np.rint(SECONDS * 1e3).astype(int),
    "microseconds": np.rint(SECONDS * 1e6).astype(int),
    "ticks": np.rint(SECONDS * 1e7).astype(int) + 89810293609,
    ".NET ticks": np.rint(SECONDS * 1e7).astype(int) + 638000000000000000,
    "Unix seconds": SECONDS + 1.7e9,
    "Unix milliseconds": SECONDS * 1e3 + 1.7e12,
    "Unix nanoseconds": SECONDS * 1e9 + 1.7e18,
    "spreadsheet days": SECONDS / 86400 + 45000,
    "ISO": dates("%Y-%m-%dT%H:%M:%S.%f0+01:00"),
    "day first": dates("%d.%m.%Y %H:%M:%S.%f"),
    "American": dates("%m/%d/%Y %I:%M:%S.%f %p"),
    "month by name": dates("%d %b %Y %H:%M:%S.%f"),
    "time of day": dates("%H:%M:%S.%f"),
    "colons throughout": dates("%H:%M:%S:%f", 3),
    "as in a file name": dates("%Y-%m-%d_%H-%M-%S-%f", 3),
    "underscores": dates("%Y_%m_%d_%H_%M_%S_%f", 3),
    "packed": dates("%Y%m%d%H%M%S%f", 3),
    "packed, with no date": dates("%H%M%S%f", 3),
    "minutes": dates("%M:%S.%f"),
    "pandas": [f"0 days 00:00:{s:012.9f}" for s in SECONDS],
}


@pytest.mark.parametrize("kind", CLOCKS)
def test_every_clock_comes_out_in_seconds(read, kind):
    times = read(wide(Timestamp=CLOCKS[kind])).times
    np.testing.assert_allclose(times - times[0], SECONDS, atol=1e-4)


def test_a_unit_in_the_heading_is_believed(read):
    assert read(wide(time_ms=np.arange(36))).times[-1] == pytest.approx(0.035)


def test_a_slow_clock_is_not_taken_for_milliseconds(read):
    assert read(wide(time=np.arange(36) * 2.5)).times[-1] == 87.5


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"time": SECONDS[::-1]}, "backwards"),
        ({"frame": range(36, 0, -1)}, "backwards"),
        ({"time": [0, *SECONDS[1:] + 1.7e9]}, "leaps"),
    ],
)
def test_rows_that_are_out_of_time_are_refused(read, columns, cause):
    with pytest.raises(ValueError, match=f"{cause}.*--fps"):
        read(wide(**columns))


def test_a_table_with_no_header_keeps_its_clock_past_empty_rows(read):
    rows = wide(time=SECONDS)[1:]
    np.testing.assert_allclose(read([*rows[:5], [""] * 76, *rows[5:]]).times, SECONDS)


def test_the_finest_clock_is_taken(read):
    rows = wide(Date=dates("%d/%m/%Y"), DeltaTime=SECONDS[::-1], Time=dates("%X"), ms=SECONDS * 1e3)
    np.testing.assert_allclose(read(rows).times, SECONDS)


@pytest.mark.parametrize("columns", [{}, {"time": range(36)}, {"time": ["1.59E+12"] * 36}])
def test_without_a_clock_the_note_names_fps(read, columns):
    recording = read(wide(**columns))
    np.testing.assert_allclose(recording.times, WAVE.times)
    assert "--fps" in recording.notes[0]
    assert read(wide(**columns), fps=10).times[-1] == pytest.approx(3.5)


def test_frame_numbers_keep_dropped_frames(read):
    assert read(wide(Frame=[*range(100, 135), 160])).times[-1] == pytest.approx(2)


def test_frames_are_spread_between_whole_seconds(read):
    times = read(wide(Time=[f"10:00:0{(frame + 4) // 10}" for frame in range(36)])).times
    np.testing.assert_allclose(np.diff(times), 0.1)


@pytest.mark.parametrize(
    ("stamp", "cause"),
    [(0, "runs backwards at line 12"), ("soon", "line 12, .*'soon' is not a time")],
)
def test_a_broken_clock_is_refused_unless_fps_replaces_it(read, stamp, cause):
    rows = wide(time=[*SECONDS[:10], stamp, *SECONDS[11:]])
    with pytest.raises(ValueError, match=f"{cause}.*--fps"):
        read(rows)
    np.testing.assert_allclose(read(rows, fps=30).times, WAVE.times)
