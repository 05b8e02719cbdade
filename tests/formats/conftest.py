import os
from pathlib import Path

import pytest

from tests.running import SUBJECT, convert_here

START = {"session_start_time": "2021-05-06T10:00:00+00:00"}


@pytest.fixture
def attempt(out, jobs_here):
    """Converts a path in this process, and gives the Result. `dated` says that its header has a start."""

    def run(source, dated=True, **answers):
        values = SUBJECT | ({} if dated else START) | {f"reader.{key}": each for key, each in answers.items()}
        return convert_here(source, out, values, timezone="UTC")

    return run


@pytest.fixture
def held(attempt):
    """Converts a path that must be held in full, and gives the NWB file's."""

    def run(source, dated=True, **answers):
        result = attempt(source, dated, **answers)
        assert result.verified, result.error or result.questions
        assert result.receipt.holds_all_data, [each for each in result.receipt.files if each.left_behind]
        return result.nwb_file_path

    return run


@pytest.fixture
def public():
    """A real file that docs/architecture.md says where to get."""

    def find(name):
        folder = os.environ.get("NWBTUI_PUBLIC_FILES")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"{name} is not in the folder that NWBTUI_PUBLIC_FILES names")
        return Path(folder) / name

    return find


@pytest.fixture
def sample(real_data):
    def find(name):
        if not (path := real_data.with_name("samples") / name).exists():
            pytest.skip(f"../shared/samples/{name} is not there")
        return path

    return find
