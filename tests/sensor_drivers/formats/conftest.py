import pytest

from sensor_drivers.formats import read_recording
from tests.sensor_drivers.formats import samples


@pytest.fixture
def read(tmp_path):
    """Saves text, or rows of cells, and reads it as a recording."""

    def read(content, name="take.csv", **options):
        text = content if isinstance(content, str) else samples.text(content)
        (tmp_path / name).write_bytes(text.encode())
        return read_recording(tmp_path / name, **options)

    return read
