from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test, and each process that it starts, has its own settings and store, on a machine in UTC."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("NWBTUI_HOME", str(folder))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.delenv("OUTPUT_DIR", raising=False)
    return folder


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real recordings are not in ../shared/data")
    return REAL_DATA
