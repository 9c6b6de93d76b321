"""What a test needs from the machine. It skips where that is absent, and fails instead under CI."""

import importlib
import os
import shutil
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def absent(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def data(relative=""):
    path = DATA / relative
    return path if path.exists() else absent(f"the public recordings are not at {path}")


def program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return path or absent(f"{name} is not installed")


def module(name):
    try:
        return importlib.import_module(name)
    except ImportError as error:
        return absent(f"{name} does not import: {error}")
