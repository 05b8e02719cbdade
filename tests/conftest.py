import gc
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from tests.forks import Forked, Popen, server

# A shell starts a background job with Ctrl+C ignored, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

REAL_DATA = (Path(__file__).resolve().parents[2] / "shared" / "data").resolve()


def pytest_collection_finish():
    """The imports and the tests themselves never die, and the collector would walk them again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test, and each process that it starts, has its own settings and store, on a machine in UTC."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("NWBTUI_HOME", str(folder))
    monkeypatch.setenv("TZ", "UTC")
    for name in (
        "OUTPUT_DIR",
        "DANDI_INSTANCE",
        "DANDI_API_KEY",
        "DANDI_SANDBOX_API_KEY",
        "DANDI_OTHER_API_KEY",
    ):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(scope="session", autouse=True)
def forks():
    """On Linux, nwbtui's processes are forked from one that has done their imports."""
    if sys.platform != "linux":
        yield
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        server(f"{folder}/forks"),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(subprocess, "Popen", Forked)
        yield


@pytest.fixture
def real_starts(monkeypatch):
    """Each process starts as a user's would, as the child of the one that asks for it."""
    monkeypatch.setattr(subprocess, "Popen", Popen)


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real recordings are not in ../shared/data")
    return REAL_DATA


@pytest.fixture
def demo(tmp_path):
    """A small session whose notes lack only the age."""
    from nwbtui.recordings.demo import write_demo

    return write_demo(tmp_path / "rig" / "day1", channels=4, seconds=2)


@pytest.fixture(scope="session")
def long_recording(tmp_path_factory):
    """Long enough to be caught in mid-write. Shared, so never change it."""
    from nwbtui.recordings.demo import write_demo

    return write_demo(tmp_path_factory.mktemp("rig") / "long", channels=384, seconds=15)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def jobs_here():
    """A child process for each look at a header would take most of a test's time."""
    from nwbtui.core.processes import using_launcher
    from tests.launchers import JobsHere

    with using_launcher(JobsHere()):
        yield


@pytest.fixture
def silent():
    """Processes that hold a lease and stay silent take the place of workers."""
    from nwbtui.core.processes import using_launcher
    from tests.launchers import Silent

    with closing(Silent()) as launcher, using_launcher(launcher):
        yield launcher
